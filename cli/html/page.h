// A profile as one self-contained web page.
#pragma once

#include "cli/html/rank_times.h"
#include "common/base/out.h"
#include "common/model/profile.h"

// Shortens the profile's names. If its arena has failed afterwards, the page is of no use.
void kp_page_write(kp_out *out, kp_profile *profile, kp_rank_times *rank_times);
