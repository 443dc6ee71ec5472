// A text sink over a caller's buffer. It takes no lock and no memory, so a signal handler may
// use it.
#pragma once

#include "common/base/format_check.h"

#include <stdarg.h>

typedef struct kp_out {
  char *data;
  size_t used;
  size_t capacity;
  // Consumes data[0..used) when the buffer is full. Without one, the excess is cut off.
  void (*drain)(struct kp_out *out);
  void *context;
  const struct kp_display *display; // What tables and paragraphs are laid out for. May be NULL.
  bool cut;
} kp_out;

// A sink that fills `buffer`, keeping room for the zero that kp_out_string adds.
static inline kp_out kp_out_over(char *buffer, size_t bytes) {
  buffer[0] = '\0';
  return (kp_out){.data = buffer, .capacity = bytes - 1};
}

// Declares `name`, a sink over a local buffer of this size.
#define KP_LOCAL_OUT(name, bytes)                                                                  \
  char name##_buffer[bytes];                                                                       \
  kp_out name = kp_out_over(name##_buffer, sizeof name##_buffer)

static inline const char *kp_out_string(kp_out *out) {
  out->data[out->used] = '\0';
  return out->data;
}

void kp_out_spill(kp_out *out, const char *data, size_t bytes);

static inline void kp_out_bytes(kp_out *out, const char *data, size_t bytes) {
  if (KP_LIKELY(bytes <= out->capacity - out->used)) {
    memcpy(out->data + out->used, data, bytes);
    out->used += bytes;
  } else {
    kp_out_spill(out, data, bytes);
  }
}

static inline void kp_out_text(kp_out *out, const char *text) {
  kp_out_bytes(out, text, strlen(text));
}

static inline void kp_out_char(kp_out *out, char c) {
  kp_out_bytes(out, &c, 1);
}

void kp_out_spaces(kp_out *out, size_t count);
// Writes at most 20 digits, and returns their end.
char *kp_put_decimal(char *at, uint64_t value);
void kp_out_decimal(kp_out *out, uint64_t value);
void kp_out_hex(kp_out *out, uint64_t value, size_t least_digits);
// Rounded to `decimals` places, at most 6, with a point whatever the locale. |value| < 1e18.
void kp_out_fixed(kp_out *out, double value, unsigned decimals);

// Understands %s, %d, %u, %zu and %% only, and the compiler refuses others. Should one get past it,
// the rest of the format is written as it stands.
void kp_out_format(kp_out *out, const char *format, ...) KP_PRINTF(2, 3);
#define kp_out_format(out, ...) (KP_CHECK_FORMAT(__VA_ARGS__), kp_out_format(out, __VA_ARGS__))
void kp_out_vformat(kp_out *out, const char *format, va_list arguments) KP_PRINTF(2, 0);

void kp_out_flush(kp_out *out);

// Copies as much of `text` as fits, and terminates it.
static inline void kp_copy_text(char *to, size_t capacity, const char *text) {
  kp_out out = kp_out_over(to, capacity);
  kp_out_text(&out, text);
  kp_out_string(&out);
}
