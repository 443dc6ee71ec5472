// A profile as one self-contained web page.
#pragma once

#include "common/base/out.h"
#include "common/model/profile.h"

// Shortens the profile's names. False without memory; what was written is then of no use.
bool kp_page_write(kp_out *out, kp_profile *profile);
