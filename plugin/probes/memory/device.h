// How much of a GPU's memory is in use, by anybody, as its runtime says.
#pragma once

#include "plugin/core/probe.h"

// Whether the program has loaded a runtime to ask. It loads none.
bool kp_device_memory_start(void);
// For each allocation and free, once the ledger has had it. It asks only at some.
void kp_device_memory_note(const kp_allocation *allocation);
void kp_device_memory_collect(kp_profile *profile);
