// The profile as a file. docs/profile.md describes the format.
#pragma once

#include "common/base/out.h"
#include "common/model/profile.h"

#define KP_PROFILE_FORMAT "kp-profile"
#define KP_PROFILE_VERSION 1

// The profile must be complete.
void kp_profile_write_json(kp_out *out, const kp_profile *profile);
