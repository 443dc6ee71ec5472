// Output paths with % fields.
#pragma once

#include "common/base/out.h"

#define KP_DEFAULT_PATTERN "kp-%e-%h-%p"

bool kp_pattern_is_valid(const char *pattern);

// Whether -r<rank> is added.
typedef enum {
  KP_RANK_IF_NEEDED, // So that ranks never share a path.
  KP_RANK_NEVER,
  KP_RANK_ALWAYS,
  KP_ANY_RANK, // Not a path, but a pattern for the shell that matches that of every rank.
} kp_rank_rule;

// Writes the path, resolved against the folder in which the run started. A pattern that ends in
// a slash gets the default name and `extension`.
void kp_pattern_expand(kp_out *out, const char *pattern, const char *extension, kp_rank_rule rule);

// Writes text so that a shell takes it as it is.
void kp_pattern_put_for_shell(kp_out *out, const char *text);
