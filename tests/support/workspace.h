// A folder that outlasts the runs of a test, for the files that one run leaves to the next.
#pragma once

#include "tests/support/run.h"

// Empties the workspace.
void workspace_clear(void);
// The absolute path of a file in it, in one of a few buffers that are used in turn.
const char *in_workspace(const char *name);
void workspace_write(const char *name, const char *text);
// "KP_OUTPUT=" and a prefix in it.
const char *output_to(const char *prefix);

// Runs the real kp in the workspace. run_file(in_workspace(...)) reads what it wrote.
outcome run_kp(const char *const *arguments, const char *const *environment);
#define KP(...) run_kp(WITH(__VA_ARGS__), NULL)
