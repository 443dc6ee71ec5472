#include "common/base/index.h"

enum {
  FIRST_BUCKETS = 16
};

void kp_index_grow(kp_index *index, kp_arena *arena) {
  size_t size = KP_MAX(index->count * 4, FIRST_BUCKETS);
  bool failed_before = arena->failed;
  kp_link **buckets = kp_arena_alloc(arena, size * sizeof(kp_link *));
  arena->failed = failed_before; // A full table is slower, but loses nothing.
  if (!buckets) {
    return;
  }
  kp_index old = *index;
  index->buckets = buckets;
  index->mask = size - 1;
  for (size_t i = 0; i <= old.mask; i++) {
    for (kp_link *link = *kp_index_bucket(&old, i), *next; link; link = next) {
      next = link->next_in_bucket;
      kp_index_link(index, link);
    }
  }
}
