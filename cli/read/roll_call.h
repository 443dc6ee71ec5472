// Which ranks of which runs a set of files holds: none twice, and with a warning for any missing.
#pragma once

#include "common/model/profile.h"

// Zeroed but for the arena, it is empty.
typedef struct {
  kp_arena *arena;
  kp_list names, runs, claims;
} kp_roll_call;

// False, with a message that names both files, if one of the profile's ranks came before.
// `path` must last.
bool kp_roll_call_add(kp_roll_call *roll, const kp_profile *profile, const char *path);
// Warns of ranks that are missing from `merged`, and of files from different runs.
void kp_roll_call_finish(const kp_roll_call *roll, const kp_profile *merged);
