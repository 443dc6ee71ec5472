// Which ranks of which runs a set of files holds: none twice, and with a warning for any missing.
#pragma once

#include "common/model/profile.h"

// A rank of a run, or one process whatever its run.
typedef struct {
  kp_entry entry;
  struct {
    const void *run;
    kp_rank_key rank;
  } key;
  const char *path; // Of the file that has it. NULL if none has so far.
  bool is_merged;   // The file is a merge, and may well lie among the files that it was made of.
} kp_known_rank;

// Zeroed but for the arena, it is empty.
typedef struct {
  kp_arena *arena;
  kp_list names, runs, ranks;
  const char *examples[2]; // A file of the first run, and one of the second if there is one.
  kp_known_rank lost;      // Stands for the ranks that there is no memory for.
} kp_rank_check;

// The rank of whatever `run` stands for, or with NULL the process. It is added if it is new.
kp_known_rank *kp_rank_check_find(kp_rank_check *check, const void *run, const kp_rank *rank);

// False, with a message that names both files, if the rank came before. `path` must last.
bool kp_rank_check_add(kp_rank_check *check, const kp_run *run, const kp_rank *rank,
                       const char *path);

// How many runs a merged profile must have been made of: the most often that it has one rank.
size_t kp_fewest_runs_in(const kp_profile *profile);

void kp_warn_of_missing_ranks(const kp_profile *profile);
