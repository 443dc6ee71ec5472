#include "common/base/index.h"

enum {
  FIRST_BUCKETS = 16
};

static void link_into(kp_index *index, kp_link *link) {
  kp_link **bucket = kp_index_bucket(index, link->hash);
  link->chain = *bucket;
  *bucket = link;
}

static void grow(kp_index *index, kp_arena *arena) {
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
      next = link->chain;
      link_into(index, link);
    }
  }
}

void kp_index_add(kp_index *index, kp_arena *arena, kp_link *link, uint64_t hash) {
  // Growing at powers of two keeps the size one, and spaces out the retries after a refusal.
  bool power_of_two = (index->count & (index->count - 1)) == 0;
  if (index->count > index->mask && power_of_two) {
    grow(index, arena);
  }
  link->hash = hash;
  link_into(index, link);
  index->count++;
}

void kp_index_remove(kp_index *index, kp_link *link) {
  kp_link **at = kp_index_bucket(index, link->hash);
  while (*at != link) {
    at = &(*at)->chain;
  }
  *at = link->chain;
  index->count--;
}
