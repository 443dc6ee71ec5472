// When the memory cap nears, a new label that differs from many others only in a counter is
// recorded under its family's text, such as "step N". That leaves the rest of the cap to other
// names.
#pragma once

#include "common/base/arena.h"

#include <stdint.h>

typedef struct {
  uint32_t hash;
  uint32_t members; // How many new ones the family has had.
} kp_family_counter;

// Zeroed, it is ready. One thread at a time.
typedef struct {
  kp_family_counter *counters;
  kp_buffer text;
} kp_folding;

// For a label that has no record yet among those of `place`: the text to record it under, until
// the next call, or NULL for its own. A label may be several texts, with zeros between. Sets
// `bytes` to the length of the result.
const char *kp_folding_family_of(kp_folding *folding, kp_arena *arena, uint64_t place,
                                 const char *label, size_t *bytes);
