// Whether two profiles say the same, whatever the order of rows that tie.
#pragma once

#include "tests/support/checks.h"

// Variances may differ by rounding. `ignored` is a NULL-ended list of keys, or NULL.
void assert_same_profile(const json_t *a, const json_t *b, const char *const *ignored);
