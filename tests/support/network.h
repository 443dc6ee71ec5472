// Ranks as threads of this process, for running the real reduction without MPI.
#pragma once

#include "common/reduce/reduction.h"

typedef struct {
  kp_verdict verdict;
  double work_ns; // CPU time in the reduction.
  double path_ns; // When it would have been done, with a core for each rank and instant messages.
  double received_bytes;
} simulated_rank;

typedef struct {
  size_t size;
  const kp_profile *(*profile_of)(size_t rank, void *context); // Called on the rank's thread.
  kp_publisher *publish;
  void (*tamper)(size_t from, char *data, size_t bytes); // May be NULL.
  void *context;
} simulated_job;

// Fills one result for each rank.
void simulate_reduction(const simulated_job *job, simulated_rank *results);
