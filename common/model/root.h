// The part of a profile that lies in some of its regions, as a profile of its own.
#pragma once

#include "common/model/profile.h"

typedef bool kp_is_root(const kp_name *region, const void *context);

// Fills `into`, which must be empty, from a complete profile. The outermost regions that `is_root`
// picks are the top of its tree, and their time is its wall time.
//
// What has no path is left out: gaps, sections, phases, marks, DualViews, churn, growth, and the
// run's CPU time and overhead. So are the first call and the trend of a kernel that also runs
// elsewhere. The memory spaces and the warnings stay those of the whole run.
// A merged profile does not say what each rank spent where, so its sums become one process's.
void kp_profile_of_roots(kp_profile *into, const kp_profile *from, kp_is_root *is_root,
                         const void *context);
