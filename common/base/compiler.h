// Hints for the compiler, and small helpers that every module uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define KP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define KP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define KP_INLINE static inline __attribute__((always_inline))
#define KP_COLD __attribute__((cold, noinline))
#define KP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define KP_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define KP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define KP_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline bool kp_starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

// The length of the first of `prefixes` that starts the text, or 0. NULL ends the list.
static inline size_t kp_prefix_bytes(const char *text, const char *const *prefixes) {
  while (*prefixes && !kp_starts_with(text, *prefixes)) {
    prefixes++;
  }
  return *prefixes ? strlen(*prefixes) : 0;
}

static inline bool kp_ends_with(const char *text, const char *suffix) {
  size_t text_bytes = strlen(text);
  size_t suffix_bytes = strlen(suffix);
  return text_bytes >= suffix_bytes && strcmp(text + text_bytes - suffix_bytes, suffix) == 0;
}

// Unlike isdigit, these do not depend on the program's locale.
static inline bool kp_is_digit(char c) {
  return c >= '0' && c <= '9';
}

static inline bool kp_is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
