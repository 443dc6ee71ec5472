// Output paths with % fields.
#pragma once

#include "common/base/out.h"

#define KP_DEFAULT_PATTERN "kp-%e-%h-%p"

bool kp_pattern_is_valid(const char *pattern);

// Writes the path, resolved against the folder in which the run started. A pattern that ends in
// a slash gets the default name and `extension`. Ranks never share a path.
void kp_pattern_expand(kp_out *out, const char *pattern, const char *extension);
