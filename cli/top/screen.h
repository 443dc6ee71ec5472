// The whole terminal, for a live view. From open to close, the signals that end, stop or resize
// it are taken only in kp_screen_wait, so the terminal is always put back.
#pragma once

#include "common/base/compiler.h"

enum {
  KP_SCREEN_NOTHING = -1,
  KP_SCREEN_QUIT = -2,
};

void kp_screen_open(void);
void kp_screen_close(void);

// Replaces what is shown by the first `lines` lines of `text`.
void kp_screen_show(const char *text, size_t lines);

// Returns a key, or one of the values above.
int kp_screen_wait(unsigned most_ms);
