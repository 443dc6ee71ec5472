// Finding and loading the CUPTI that goes with the program's CUDA.
#pragma once

#include "common/base/out.h"
#include "plugin/probes/cupti/abi.h"

extern kp_cupti_functions kp_cupti;

// Fills kp_cupti, or else writes why not, as a clause. Loads nothing unless the program has started
// the driver: without one, some versions crash in their first call.
bool kp_cupti_load(kp_out *cause);
// Why CUPTI has refused to take a step, such as "start", as a clause.
void kp_cupti_write_error(kp_out *cause, const char *step, int error);
