// Many ranks' profiles into one. The result does not depend on order or grouping, rounding aside.
// The profiles that go in are complete, and may be freed afterwards. Finish with kp_profile_order.
#pragma once

#include "common/model/spread_sums.h"

// `into` starts as kp_profile_init leaves it.
void kp_profile_merge(kp_profile *into, const kp_profile *from);

// Merges timed rows into some of `profile`'s. `device_in` gives a device its name there. Each row's
// spread is also noted in `spreads`, unless that is NULL.
void kp_merge_rows(kp_profile *profile, kp_rows *into, const kp_rows *from,
                   kp_name *(*device_in)(kp_profile *profile, const kp_name *device),
                   kp_spread_sums *spreads);
// One row, under a parent and on a path of the caller's choice. NULL without memory.
kp_row *kp_merge_row(kp_profile *profile, kp_rows *into, kp_row *parent, const kp_row *row,
                     kp_name *device, const kp_path *path);

// Replaces the names in flight with those of another profile's run.
void kp_import_in_flight(kp_profile *into, const kp_run *from);
