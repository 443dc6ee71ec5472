// Running the program so that kp's being in between does not show.
#pragma once

#include <stdbool.h>

typedef struct {
  int status;   // As from waitpid.
  bool started; // If not, it has said why, and the status is the one that a shell would give.
} kp_child_end;

// Passes signals on until the program has ended. They stay blocked afterwards, so that the caller
// can tidy up before it calls kp_child_release_signals.
kp_child_end kp_child_run(char *const *command_line);
void kp_child_release_signals(void);

// Dies by the signal that ended the program, if one did; else returns its exit status.
int kp_child_end_alike(kp_child_end end);
