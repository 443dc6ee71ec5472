// One thread's time outside kernels, by the kernels on either side.
#pragma once

#include "plugin/core/node.h"

typedef struct kp_gap_sum {
  kp_link link;
  const kp_node *after, *before; // `after` is NULL before the thread's first kernel.
  uint64_t calls, ticks;
  struct kp_gap_sum *next;
} kp_gap_sum;

typedef struct {
  const kp_node *last_kernel;
  uint64_t counted_ticks; // The clock, less the thread's kernel time, when that kernel ended.
  kp_index index;
  kp_gap_sum other; // For pairs past the bound. It heads the list of all sums.
} kp_gaps;

kp_gap_sum *kp_gaps_find(kp_gaps *gaps, kp_arena *arena, kp_node *before, uint64_t ticks);

// When an outermost kernel ends. Taking gaps as what is left of the clock makes kernels and gaps
// add up to the wall time, whatever the tool did in between.
KP_INLINE void kp_gaps_add(kp_gaps *gaps, kp_arena *arena, kp_node *kernel,
                           uint64_t outside_ticks) {
  uint64_t ticks = kp_ticks_between(gaps->counted_ticks, outside_ticks);
  kp_gap_sum *sum = kernel->last_gap;
  if (KP_UNLIKELY(!sum || sum->after != gaps->last_kernel)) {
    sum = kp_gaps_find(gaps, arena, kernel, ticks);
  }
  KP_BUMP(sum->calls, 1);
  KP_BUMP(sum->ticks, ticks);
  KP_BUMP(gaps->counted_ticks, ticks);
  KP_POKE(gaps->last_kernel, kernel);
}
