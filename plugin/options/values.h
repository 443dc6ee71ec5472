// The kinds of value that an option takes.
#pragma once

#include "common/options/table.h"

// Stores the value of `text` in `field` and returns true; or leaves the field alone and writes what
// is wrong to `problem`. `text` is not empty, and lasts.
bool kp_parse_value(const kp_option *option, const char *text, void *field, kp_out *problem);

bool kp_ranks_include(const char *ranks, unsigned rank);

// The edits that turn one word into the other, ignoring case and taking - for _.
size_t kp_spelling_distance(const char *a, size_t a_bytes, const char *b, size_t b_bytes);
