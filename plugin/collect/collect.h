// From the live state to a profile. Other threads may go on recording meanwhile, or may have
// crashed at any point: nothing here waits for long, calls malloc, or changes what they record.
#pragma once

#include "common/model/profile.h"
#include "plugin/core/timer.h"

// `thorough` allows slow readings and malloc, and so rules out a signal handler.

// Merges every thread's tree, and the sections, into the profile's rows. Sets the run's times.
void kp_collect_calls(kp_profile *profile, double ns_per_tick, bool thorough);
// After the calls, whose rows give the allocations their paths, and after the growth is fitted.
void kp_collect_memory(kp_profile *profile, double ns_per_tick, bool thorough);
