// Where a profile's long tables lie in its text, so that Jansson can be given a slice at a time.
// Whole, a profile takes ten times its size in memory. This follows quotes and brackets, and leaves
// every judgement to Jansson.
#pragma once

#include "common/base/list.h"

enum {
  KP_LONG_TABLES = 9
};

// Some rows, with the commas between them.
typedef struct {
  kp_entry entry;
  const char *text;
  size_t bytes;
} kp_slice;

typedef struct {
  const char *key;
  kp_chain slices;
  size_t objects; // How many of its rows start with a brace.
} kp_long_table;

typedef struct {
  kp_long_table tables[KP_LONG_TABLES];
  char *rest; // The text with those tables emptied.
  size_t rest_bytes;
} kp_outline;

// False if the quotes or brackets do not close, or without memory.
bool kp_outline_find(kp_outline *outline, kp_arena *arena, const char *text, size_t bytes);
