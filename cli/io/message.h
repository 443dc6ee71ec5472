// kp's lines on stderr. They take printf's formats, and are escaped, so any text is safe in them.
#pragma once

#include "common/base/out.h"

void kp_say(const char *format, ...) KP_PRINTF(1, 2);
void kp_say_warning(const char *format, ...) KP_PRINTF(1, 2);
void kp_vsay(const char *lead, const char *format, va_list arguments) KP_PRINTF(2, 0);
// Until it is called with NULL, nothing goes to stderr, and each message replaces the last here.
void kp_say_divert(kp_out *last_message);

// On a terminal, and once the work has taken a while, shows how far it is. The line goes when
// `done` reaches `total`, or a message comes.
void kp_show_progress(const char *what, size_t done, size_t total);
