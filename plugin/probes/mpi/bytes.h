// The size of a call's message, from its arguments.
#pragma once

#include "plugin/probes/mpi/hooks.h"
#include "plugin/sys/sync.h"

// Only for a call that has succeeded, since asking about a bad type would raise an error.
KP_INLINE uint64_t kp_mpi_message_bytes(const kp_mpi_binding *binding, const kp_word *arguments) {
  const kp_mpi_function *function = binding->function;
  const kp_mpi *mpi = KP_PEEK(kp_mpi_spoken);
  if (!function->count || !mpi) {
    return 0;
  }
  int any_source = mpi->has_int_handles ? KP_MPICH_ANY_SOURCE : KP_OPEN_MPI_ANY_SOURCE;
  intptr_t in_place = mpi->has_int_handles ? KP_MPICH_IN_PLACE : KP_OPEN_MPI_IN_PLACE;
  int peer = function->peer ? (int)arguments[function->peer] : 0;
  const kp_word *given = &arguments[function->count];
  if (function->count_in_place && given[-1] == (kp_word)in_place) {
    given = &arguments[function->count_in_place];
  }
  int64_t count = binding->has_large_counts ? (int64_t)given[0] : (int)given[0];
  int64_t type_bytes;
  if (count <= 0 || (peer < 0 && peer != any_source) || mpi->type_size(given[1], &type_bytes)) {
    return 0;
  }
  return (uint64_t)count * (uint64_t)type_bytes;
}
