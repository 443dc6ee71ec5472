// The caveat for a profile that KP_START or KP_STOP has narrowed. A rule, as in summary.h.
#pragma once

#include "common/base/out.h"
#include "common/model/profile.h"

void kp_text_window(kp_out *out, const kp_profile *profile);
