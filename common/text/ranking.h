// Rows in order of total time, as a summary shows them: the kernels that Kokkos launches for its
// own housekeeping are grouped by purpose, as builtins, and so are fences.
#pragma once

#include "common/model/profile.h"

enum {
  KP_BUILTIN_COUNT = 6
};

// One or more rows shown as one. Zeroed, it is empty.
typedef struct {
  size_t members;
  const kp_row *first;
  bool mixed_devices;
  double weight_ns;                // The sum of its members' weights.
  double metrics[KP_METRIC_COUNT]; // Without percentiles.
} kp_group;

void kp_group_merge(kp_group *into, kp_group from);
kp_group kp_group_of(const kp_row *row);

typedef struct {
  kp_group group;
  char builtin_title[64]; // Empty for a row of the program's own.
} kp_ranked;

typedef struct {
  const kp_row *next_own;
  kp_group builtins[KP_BUILTIN_COUNT];
  size_t labels[KP_BUILTIN_COUNT];
} kp_ranking;

// `rows` must be sorted by weight.
kp_ranking kp_ranking_of(kp_sequence rows);
// The same, but a builtin's metrics also have its true spread over the profile's ranks. It takes
// some of the profile's memory, so make it once and copy it for each pass of a table.
kp_ranking kp_ranking_over_ranks(const kp_profile *profile, kp_sequence rows);
// False at the end.
bool kp_ranking_next(kp_ranking *ranking, kp_ranked *next);

static inline const char *kp_ranked_title(const kp_ranked *ranked) {
  return *ranked->builtin_title ? ranked->builtin_title : ranked->group.first->name->brief;
}

// Whether two of the `most` first rows have one name, so that only their kind and device differ.
bool kp_rows_have_namesakes(kp_sequence rows, size_t most);
