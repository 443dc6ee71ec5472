// The numbered devices of a job. Their names are a backend, a number, and maybe an instance:
// "Cuda:1#2".
#pragma once

#include "common/model/profile.h"

// Those that the profile's kernels ran on, without instances: "Cuda:0 Cuda:1", or "".
const kp_name *kp_devices_used(kp_profile *profile);

// Where ranks have one device each, but not the same number, a kernel has a row for each number
// and none shows its imbalance. This joins those rows under "Cuda:*", for display. The spreads stay
// exact, since no rank is in two of them. Without memory the rows stay as they are.
void kp_devices_join(kp_profile *profile);

// Joins both or neither, so that their rows still pair up.
void kp_devices_join_alike(kp_profile *one, kp_profile *other);

// Whether a kernel has a row for each GPU number, and the ranks differ in theirs.
bool kp_devices_differ(const kp_profile *profile);
