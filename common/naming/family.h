// Labels that differ only in a counter, such as "step 17" and "step 18", are a family: "step N".
#pragma once

#include "common/base/out.h"

// Writes the label with N for each number that may be a counter, which never makes it longer.
// Levels, template values and line numbers are none. Without one, it writes nothing and returns
// false. One label cannot show that a number does count: "nrm2" gives "nrmN".
bool kp_family_write(kp_out *out, const char *label);

// The same for only some of those numbers: bit 0 of `counters` stands for the first.
bool kp_family_write_some(kp_out *out, const char *label, uint64_t counters);
