// Users' text on its way to a terminal: always one line, and never a control sequence.
#pragma once

#include "common/base/out.h"

// The most that escaping makes of one byte: \xNN.
#define KP_ESCAPE_GROWTH 4

// The length of the valid UTF-8 sequence that starts `text`, or 0. `bytes` is at least 1.
size_t kp_utf8_decode(const char *text, size_t bytes, uint32_t *code_point);

// Whether it is all printable ASCII, which needs no escaping.
static inline bool kp_is_printable(const char *text, size_t bytes) {
  const uint64_t ones = UINT64_MAX / 255;
  uint64_t flags = 0;
  if (bytes < sizeof flags) {
    for (size_t at = 0; at < bytes; at++) {
      flags |= text[at] < ' ' || text[at] > '~';
    }
    return !flags;
  }
  // Eight at a time: a byte's top bit ends up set if it is below a space, or above a tilde.
  for (size_t at = 0; at < bytes; at += sizeof flags) {
    uint64_t word;
    memcpy(&word, text + KP_MIN(at, bytes - sizeof word), sizeof word);
    flags |= word | (word - ' ' * ones) | (word + ones);
  }
  return !(flags & 0x80 * ones);
}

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
