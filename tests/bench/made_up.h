// Profiles of any size, with figures like a real run's.
#pragma once

#include "common/model/profile.h"

// Each kernel has a row in the tree and one in the flat table.
void make_up_profile(kp_profile *profile, kp_arena *arena, size_t kernels, size_t rank,
                     size_t size);
// As a rank of the `run`th run of a study, which has that many threads.
void write_made_up_run(const char *path, size_t kernels, size_t rank, size_t size, size_t run);
// Both make the folder above `path` too.
void write_made_up_profile(const char *path, size_t kernels, size_t rank, size_t size);
