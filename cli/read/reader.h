// A profile's JSON, back into the model. docs/profile.md states the limits.
#pragma once

#include "common/model/profile.h"

#define KP_LARGEST_PROFILE_BYTES ((size_t)2000 << 20)

enum {
  KP_MOST_SPACES = 10000
};

typedef struct {
  char text[512];
  bool foreign; // It is JSON, but does not claim to be a profile.
} kp_problem;

// Fills a profile that kp_profile_init has prepared, and puts it in order. The text may be freed
// afterwards. If it fails, the profile is of no use.
bool kp_profile_read(kp_profile *profile, const char *text, size_t bytes, kp_problem *problem);
