// Users' text on its way to a terminal: always one line, and never a control sequence.
#pragma once

#include "common/base/out.h"

// The most that escaping makes of one byte: \xNN.
#define KP_ESCAPE_GROWTH 4

// The length of the valid UTF-8 sequence that starts `text`, or 0. `bytes` is at least 1.
size_t kp_utf8_decode(const char *text, size_t bytes, uint32_t *code_point);

// Writes control characters and invalid UTF-8 as \n, \r, \t or \xNN, and the rest as it is.
void kp_escape(kp_out *out, const char *text, size_t bytes);

// The terminal columns that kp_escape's output takes.
size_t kp_escape_columns(const char *text, size_t bytes);

// How many bytes of `text` fit in `columns` once escaped. Never splits a character.
size_t kp_escape_fit(const char *text, size_t bytes, size_t columns);

// Like kp_escape, but ends with "..." rather than pass `columns`. Returns the columns used.
size_t kp_escape_within(kp_out *out, const char *text, size_t columns);

// A name cut to fit in a message, and escaped.
typedef struct {
  char text[512];
} kp_excerpt;

kp_excerpt kp_excerpt_of(const char *text);
