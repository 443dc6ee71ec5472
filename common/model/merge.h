// Many ranks' profiles into one. The result does not depend on order or grouping, rounding aside.
// The profiles that go in are complete, and may be freed afterwards. Finish with kp_profile_order.
#pragma once

#include "common/model/profile.h"

// `into` starts as kp_profile_init leaves it.
void kp_profile_merge(kp_profile *into, const kp_profile *from);

// Its parts, for ranks that agree on their rows before they send any figures.
// Adds the rows of `from` that `into` lacks, and with `with_figures` merges them all.
void kp_profile_merge_rows(kp_profile *into, const kp_profile *from, bool with_figures);
// Everything but the timed rows.
void kp_profile_merge_records(kp_profile *into, const kp_profile *from);
