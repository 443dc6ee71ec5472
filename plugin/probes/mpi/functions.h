// The functions of MPI that the tool stands in the way of.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  KP_MPI_TIMED,
  KP_MPI_POLLS,   // Timed too. Programs wait by calling it again and again.
  KP_MPI_UNTIMED, // Only hides the calls that are made inside it.
  KP_MPI_ABORTS,
} kp_mpi_role;

// The numbers are places among the arguments, and 0 where there is none. A count comes after its
// buffer and before its type.
typedef struct {
  const char *name;
  kp_mpi_role role;
  uint8_t count;
  uint8_t peer;           // If it is no rank, nothing is sent, and the type need not be valid.
  uint8_t count_in_place; // Stands in for `count` when that one's buffer is MPI_IN_PLACE.
} kp_mpi_function;

extern __attribute__((visibility("hidden"))) const kp_mpi_function kp_mpi_functions[];

// For MPI_Send, PMPI_Send, and either with _c, for which it sets `has_large_counts`. NULL if the
// function is not among them.
const kp_mpi_function *kp_mpi_function_named(const char *symbol, bool *has_large_counts);
