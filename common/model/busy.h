// The time that a host kernel's threads spent working, from the hotspots inside it.
#pragma once

#include "common/model/profile.h"

// Sets KP_BUSY_NS in the flat table of a complete profile, if it was sampled.
void kp_busy_derive(kp_profile *profile);
