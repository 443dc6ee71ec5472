// The call stacks of allocations and launches. Each different one is kept once.
#pragma once

#include "plugin/sys/stacks/walk.h"

typedef struct {
  kp_link link;
  const char *fallback; // For want of a better name: an exported symbol, or module+offset.
  size_t count;
  kp_code frames[];
} kp_stack;

// The caller's stack; NULL without memory. Not to be called with another of the tool's locks
// held: a new stack takes the dynamic linker's.
const kp_stack *kp_stack_capture(void);

// A place that is yet to be named; an empty one for NULL. Safe in a signal handler.
kp_source kp_stack_source(kp_profile *profile, const kp_stack *stack);
