// The findings about how a kernel's calls change over the run. Rules, as in findings.c.
#pragma once

#include "common/base/out.h"
#include "common/model/profile.h"

double kp_text_first_call(kp_out *out, const kp_profile *profile);
double kp_text_slower(kp_out *out, const kp_profile *profile);
double kp_text_faster(kp_out *out, const kp_profile *profile);
