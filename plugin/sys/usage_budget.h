// What readings of the process may cost: 10 ms plus 1% of the run so far, over all threads.
#pragma once

#include "common/base/compiler.h"

typedef enum {
  KP_BUDGET_ROUTINE, // Gets a part only, so that something is left for the other kind.
  KP_BUDGET_PRESSING,
} kp_urgency;

bool kp_budget_allows(kp_urgency urgency, double cost_ns, uint64_t now);
// Charges the time since `since`, for readings that were expected to take `expected_ns`.
void kp_budget_spend(uint64_t since, double expected_ns);
