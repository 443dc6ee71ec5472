// What the ledger knows, for a report: spaces, live allocations, the holders of each peak, churn
// and the labels that grew.
#pragma once

#include "plugin/core/probe.h"

// After the calls, whose rows give the allocations their paths, and after the growth is fitted.
void kp_ledger_collect(const kp_collection *collection);
