// A stack for signal handlers, without which a thread that overflows its own dies at once.
#pragma once

// Gives the calling thread one, unless it has its own. `*memory` is kept for the next thread.
void kp_signal_stack_install(void **memory);
// Before the thread exits.
void kp_signal_stack_remove(void *memory);
