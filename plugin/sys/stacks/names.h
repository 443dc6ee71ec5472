// The process's one reader of its own debug information. It calls malloc, so it is not for a
// signal handler. Nothing happens without libdw.
#pragma once

#include "plugin/sys/stacks/callers.h"

// Loads libdw now, so that a later event need not call the loader.
void kp_stack_names_load(void);
// Writes "file.cpp:12" for the line that has launched a kernel; else "module+0x1a2b".
void kp_stack_write_launch_line(kp_out *out, const kp_stack *stack);
// Names every place in a complete profile, and gives back the reader's memory.
void kp_stack_name_places(kp_profile *profile);
