// The most that a site has held, over time, in a fixed space. It tells which labels grew.
#pragma once

#include "common/base/arena.h"

// Zeroed, it is empty.
typedef struct {
  uint64_t first_ticks, first_bytes;
  uint64_t bytes;
  struct kp_high_water_log *log; // Made at the second rise: most sites have only one.
} kp_high_water;

// `bytes` is more than any earlier mark.
void kp_high_water_rise(kp_high_water *mark, kp_arena *arena, uint64_t bytes, uint64_t now);

// The mark at a time gone by. It may be that of a little earlier, but never of later.
uint64_t kp_high_water_at(const kp_high_water *mark, uint64_t ticks);
