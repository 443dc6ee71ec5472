// Output paths with % fields.
#pragma once

#include "common/options/table.h"

// `text` must last. Says what is wrong to `problem` if it returns false.
bool kp_pattern_read(kp_pattern *pattern, const char *text, kp_out *problem);

// Whether -r<rank> is added.
typedef enum {
  KP_RANK_IF_NEEDED, // So that ranks never share a path.
  KP_RANK_NEVER,
  KP_RANK_ALWAYS,
  KP_ANY_RANK, // Not a path, but a pattern for the shell that matches that of every rank.
} kp_rank_rule;

// Writes the path, resolved against the folder in which the run started. A folder gets the default
// name. Returns whether -r<rank> was added.
bool kp_pattern_expand(kp_out *out, kp_pattern pattern, kp_rank_rule rule);
// The same for all processes whose paths would differ in nothing but the rank.
uint64_t kp_pattern_hash(kp_pattern pattern);

// Writes text so that a shell takes it as it is.
void kp_pattern_put_for_shell(kp_out *out, const char *text);
