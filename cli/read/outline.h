// Where a profile's long tables lie in its text, so that Jansson can be given a slice at a time.
// Whole, a profile takes ten times its size in memory. This follows quotes and brackets, and leaves
// every judgement to Jansson.
#pragma once

#include "common/base/list.h"

enum {
  KP_TREE_TABLE,
  KP_KERNELS_TABLE,
  KP_LONG_TABLES = 9,
};

// One row, or several with the commas between them.
typedef struct {
  kp_entry entry;
  const char *text;
  size_t bytes;
} kp_slice;

typedef struct {
  const char *key;
  kp_chain rows, slices; // Of kp_slice: one for each row, and as Jansson gets them.
  size_t row_count;
} kp_long_table;

typedef struct {
  kp_long_table tables[KP_LONG_TABLES];
  char *rest; // The text with those tables emptied.
  size_t rest_bytes;
} kp_outline;

static inline bool kp_is_json_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

// Lengthens the last slice by a row that follows it in the text, or starts a new one.
void kp_slices_add(kp_chain *slices, kp_arena *arena, const kp_slice *row);

// False if the quotes or brackets do not close, or without memory.
bool kp_outline_find(kp_outline *outline, kp_arena *arena, const char *text, size_t bytes);
