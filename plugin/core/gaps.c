#include "plugin/core/gaps.h"

#include "common/base/hash.h"

enum {
  MOST_PAIRS = 4096,
  // More are kept for long gaps, so that one that comes late is not lost among the others.
  MOST_LONG_PAIRS = 2 * MOST_PAIRS,
  LONG_GAP_NS = 1000000,
};

kp_gap_sum *kp_gaps_find(kp_gaps *gaps, kp_arena *arena, kp_node *before, uint64_t ticks) {
  size_t most = kp_clock_rough_ns(ticks) >= LONG_GAP_NS ? MOST_LONG_PAIRS : MOST_PAIRS;
  uint32_t bit = UINT32_C(1) << (gaps->last_kernel ? gaps->last_kernel->index % 32 : 0);
  if (!(before->gaps_after & bit) && gaps->index.count >= most) {
    return &gaps->other; // The pair is new, and there is no room for it.
  }
  uint64_t hash = kp_hash_mix((uintptr_t)gaps->last_kernel, (uintptr_t)before);
  KP_EACH_WITH_HASH (kp_gap_sum, sum, &gaps->index, hash) {
    if (sum->after == gaps->last_kernel && sum->before == before) {
      return before->last_gap = sum;
    }
  }
  kp_gap_sum *sum = gaps->index.count < most ? kp_arena_alloc(arena, sizeof *sum) : NULL;
  if (!sum) {
    return &gaps->other;
  }
  *sum = (kp_gap_sum){.after = gaps->last_kernel, .before = before, .next = gaps->other.next};
  kp_index_add(&gaps->index, arena, &sum->link, hash);
  KP_POKE(gaps->other.next, sum);
  before->gaps_after |= bit;
  return before->last_gap = sum;
}
