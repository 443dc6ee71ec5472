// The subscription to CUPTI, and what CUPTI calls.
#pragma once

#include "common/base/out.h"

// Or else writes why not, as a clause.
bool kp_cupti_attach(kp_out *cause);
// Has every record delivered, even of work that has not ended. Never for a signal handler.
void kp_cupti_flush(void);
void kp_cupti_detach(void);
