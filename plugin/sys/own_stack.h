// Work that needs more stack than the program's thread may have left. It runs as a guest: see
// kp_guest_enter.
#pragma once

#include <stddef.h>

enum {
  // Address space only until it is used. The program's signal handlers may run on it too.
  KP_OWN_STACK_BYTES = 1 << 20
};

// On `memory`, which has KP_OWN_STACK_BYTES and one user at a time. Safe in a signal handler.
void kp_own_stack_run_on(char *memory, void (*work)(void *), void *argument);
// On a stack that is free for the call, or on the caller's if there is no memory.
void kp_own_stack_run(void (*work)(void *), void *argument);
