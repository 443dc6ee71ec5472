// The tool's life: idle, then taking options, then recording from the first event, then over.
// Every call is harmless in any of these states, and preserves errno.
#pragma once

#include <stdbool.h>

void kp_lifecycle_init(void);
void kp_lifecycle_take_arguments(int argc, char **argv);
// Prints the options. A run that only asked for help leaves no files.
void kp_lifecycle_help(void);
void kp_lifecycle_finalize(void);

// Between init and finalize.
bool kp_lifecycle_is_active(void);
// Starts recording if this is the first event. Returns whether the tool is recording.
bool kp_lifecycle_ensure_recording(void);
