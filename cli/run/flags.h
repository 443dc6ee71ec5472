// The flags of kp run. Most stand for an option of the library: --log-events is KP_LOG_EVENTS.
#pragma once

#include "common/base/out.h"

typedef struct {
  const char *library, *variable; // NULL unless given.
  bool shapes_trace;              // Some --log-... flag was given.
  char **command_line;
} kp_run_flags;

// Sets the library's options in the environment, and leaves their values for it to judge. Exits on
// bad usage.
kp_run_flags kp_run_flags_read(int argc, char **argv);
// The lines of the help for the library's options.
void kp_run_flags_write_help(kp_out *out);
