// The call stacks of allocations, for KP_STACKS=on. Each different one is kept once.
#pragma once

#include "common/model/profile.h"

typedef struct kp_stack kp_stack;

// Loads the unwinder, which would take more of a callback's stack than it may use.
void kp_stacks_start(void);
// The caller's stack; NULL without memory. Not to be called with another of the tool's locks
// held: unwinding takes the dynamic linker's.
const kp_stack *kp_stacks_capture(void);

// The first frame outside Kokkos and the standard library. With `resolved`, a list in which
// it remembers frames, it reads the open debug information and calls malloc; without, it gives
// what was noted at capture.
kp_source kp_stacks_source(kp_profile *profile, const kp_stack *stack, kp_list *resolved);
