// Which ranks of which runs a set of files holds: none twice, and with a warning for any missing.
#pragma once

#include "common/model/profile.h"

// Zeroed but for the arena, it is empty.
typedef struct {
  kp_arena *arena;
  kp_list names, runs, ranks;
  const char *examples[2]; // A file of the first run, and one of the second if there is one.
} kp_rank_check;

// False, with a message that names both files, if the rank came before. `path` must last.
bool kp_rank_check_add(kp_rank_check *check, const kp_run *run, const kp_rank *rank,
                       const char *path);

// How many runs a merged profile must have been made of: the most often that it has one rank.
size_t kp_fewest_runs_in(const kp_profile *profile);

void kp_warn_of_missing_ranks(const kp_profile *profile);
