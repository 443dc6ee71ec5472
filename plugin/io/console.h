// The program's stderr, and the tool's messages on it.
#pragma once

#include "common/base/compiler.h"

// If stderr is closed now, nothing is ever written to the file that takes its place.
void kp_console_init(void);

// While set, a stderr that nobody reads is given up on instead of waited for.
void kp_console_hurry(bool hurried);

// One write.
void kp_console_write(const char *data, size_t bytes);

// One line that starts with "kp: ". The format is kp_out_format's.
void kp_console_say(const char *format, ...) KP_PRINTF(1, 2);
