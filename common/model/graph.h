// What a profile shows of Kokkos::Graph. Its nodes send no events. The implementation that host
// backends use fences as it submits one; those for CUDA and HIP send nothing at all.
#pragma once

#include "common/model/profile.h"

static inline bool kp_fence_is_of_graph(const char *name) {
  return kp_starts_with(name, "Kokkos::DefaultGraph");
}

// Whether this row, of the tree or the table, is the fence that starts each submission.
static inline bool kp_row_submits_graph(const kp_row *row) {
  return row->kind == KP_FENCE && kp_fence_is_of_graph(row->name->text) &&
         strstr(row->name->text, "before launching");
}

// Summed over ranks.
static inline double kp_profile_graph_submissions(const kp_profile *profile) {
  double calls = 0;
  KP_EACH (const kp_row, row, profile->rows.fences) {
    calls += kp_row_submits_graph(row) ? row->metrics[KP_CALLS] : 0;
  }
  return calls;
}
