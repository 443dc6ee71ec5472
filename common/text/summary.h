// The summary: a profile as a page of text, with what matters most at the top.
#pragma once

#include "common/base/out.h"
#include "common/model/profile.h"

// The profile must be complete. Sets the briefs of its names.
void kp_summary_write(kp_out *out, kp_profile *profile);
