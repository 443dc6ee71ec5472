// A kernel that is launched from one place has the same text in both tables, but for the id and the
// parent. In a profile of very many kernels that is half of the file, which need not be parsed.
#pragma once

#include "cli/read/outline.h"

#define KP_NO_TWIN SIZE_MAX

typedef struct {
  size_t count;    // Of the kernels' rows; 0 if no twins were looked for.
  size_t *in_tree; // For each of them, the position of its twin in the tree, or KP_NO_TWIN.
  kp_chain others; // Slices of the rows that have none.
} kp_twins;

kp_twins kp_twins_find(const kp_long_table *kernels, const kp_long_table *tree, kp_arena *arena);
