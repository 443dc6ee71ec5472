// A user's regular expression for names. Zeroed, it lets every name through.
#pragma once

#include <regex.h>
#include <stdbool.h>

typedef struct {
  bool is_set;
  regex_t regex;
} kp_filter;

// `pattern` may be NULL.
void kp_filter_set(kp_filter *filter, const char *pattern);
// NULL, for a name that is not known, passes only if there is no pattern.
bool kp_filter_passes(const kp_filter *filter, const char *name);
