// Rows in order of total time, as a summary shows them: the kernels that Kokkos launches for its
// own housekeeping are grouped by chore, and so are fences.
#pragma once

#include "common/model/rows.h"

enum {
  KP_CHORE_COUNT = 6
};

// One or more rows shown as one. Zeroed, it is empty.
typedef struct {
  size_t members;
  const kp_row *first;
  bool mixed_devices;
  double weight_ns;                // The sum of its members' weights.
  double metrics[KP_METRIC_COUNT]; // Without percentiles.
} kp_group;

void kp_group_merge(kp_group *into, const kp_group *from);
kp_group kp_group_of(const kp_row *row);

typedef struct {
  kp_group group;
  char chore_title[64]; // Empty for a row of the program's own.
} kp_ranked;

typedef struct {
  const kp_row *next_own;
  kp_group chores[KP_CHORE_COUNT];
} kp_ranking;

// `rows` must be sorted by weight.
kp_ranking kp_ranking_of(kp_chain rows);
// False at the end.
bool kp_ranking_next(kp_ranking *ranking, kp_ranked *next);

static inline const char *kp_ranked_title(const kp_ranked *ranked) {
  return *ranked->chore_title ? ranked->chore_title : ranked->group.first->name->brief;
}
