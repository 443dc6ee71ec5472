// Running the program so that kp's being in between does not show.
#pragma once

// As a shell gives them, when the program could not be started. It has then been said why.
enum {
  KP_EXIT_CANNOT_EXECUTE = 126,
  KP_EXIT_NOT_FOUND = 127,
};

// Passes signals on until the program has ended, and returns its status as waitpid does. They stay
// blocked afterwards, so that the caller can tidy up before it calls kp_child_release_signals.
int kp_child_run(char *const *command_line);
void kp_child_release_signals(void);

// Dies by the signal that ended the program, if one did; else returns its exit status.
int kp_child_end_alike(int status);
