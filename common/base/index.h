// A hash table over items that start with a kp_link. A zeroed index is empty.
// Adding never fails: without memory to grow, the buckets only get fuller.
#pragma once

#include "common/base/arena.h"

typedef struct kp_link {
  struct kp_link *next_in_bucket;
  uint64_t hash;
} kp_link;

typedef struct {
  kp_link **buckets;
  size_t mask;
  size_t count;
  kp_link *only_bucket; // Serves until `buckets` exists.
} kp_index;

KP_INLINE kp_link **kp_index_bucket(kp_index *index, uint64_t hash) {
  return index->buckets ? &index->buckets[hash & index->mask] : &index->only_bucket;
}

KP_INLINE void *kp_index_skip_to(kp_link *link, uint64_t hash) {
  while (link && link->hash != hash) {
    link = link->next_in_bucket;
  }
  return link;
}

// Visits the items with this hash. The caller compares the keys.
// NOLINTBEGIN(bugprone-macro-parentheses): a type and a declared name cannot take any.
#define KP_EACH_WITH_HASH(type, item, index, wanted)                                               \
  for (type *item = kp_index_skip_to(*kp_index_bucket(index, wanted), wanted); item;               \
       item = kp_index_skip_to(((const kp_link *)item)->next_in_bucket, wanted))
// NOLINTEND(bugprone-macro-parentheses)

// For kp_index_add.
void kp_index_grow(kp_index *index, kp_arena *arena);

KP_INLINE void kp_index_link(kp_index *index, kp_link *link) {
  kp_link **bucket = kp_index_bucket(index, link->hash);
  link->next_in_bucket = *bucket;
  *bucket = link;
}

static inline void kp_index_add(kp_index *index, kp_arena *arena, kp_link *link, uint64_t hash) {
  // Growing at powers of two keeps the size one, and spaces out the retries after a refusal.
  if (KP_UNLIKELY(index->count > index->mask && (index->count & (index->count - 1)) == 0)) {
    kp_index_grow(index, arena);
  }
  link->hash = hash;
  kp_index_link(index, link);
  index->count++;
}

// `link` must be in the index.
static inline void kp_index_remove(kp_index *index, kp_link *link) {
  kp_link **at = kp_index_bucket(index, link->hash);
  while (*at != link) {
    at = &(*at)->next_in_bucket;
  }
  *at = link->next_in_bucket;
  index->count--;
}
