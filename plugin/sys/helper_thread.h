// Threads of the tool's own.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The thread takes no signal. Returns 0 or the error number.
int kp_helper_thread_start(const char *name, void (*work)(void));

// A process whose main thread has called pthread_exit ends with its last thread, and a helper must
// not keep it alive. Each asks this about once a second, and ends if it is so.
bool kp_helper_threads_are_alone(void);

bool kp_helper_thread_has_id(int thread_id);
