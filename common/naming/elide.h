// Cuts a text to a width, with dots for what is left out.
#pragma once

#include "common/base/out.h"

enum {
  KP_MOST_DIFFERENCES = 4
};

// The offsets at which a text differs from those that it would otherwise be taken for.
typedef struct {
  uint32_t at[KP_MOST_DIFFERENCES];
  uint32_t count;
} kp_differences;

// A label has parts, as in "Solver: setup" or "Mesh::refine". This gives where the first part after
// the offset `at` starts, or 0. `at` is 0 or an earlier result.
size_t kp_label_next_part(const char *text, size_t at);

// Writes the text from the offset `skipped` on, in at most `columns` (8 or more). The words with
// the differences stay first, then a View's label, the last part or a closing number, and then the
// start.
void kp_elide(kp_out *out, const char *text, size_t columns, size_t skipped,
              kp_differences differences);
