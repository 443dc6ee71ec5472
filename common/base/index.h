// A hash table over items that start with a kp_link. A zeroed index is empty.
// Adding never fails: without memory to grow, the chains only get longer.
#pragma once

#include "common/base/arena.h"

typedef struct kp_link {
  struct kp_link *chain;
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
    link = link->chain;
  }
  return link;
}

// Visits the items with this hash. The caller compares the keys.
// NOLINTBEGIN(bugprone-macro-parentheses): a type and a declared name cannot take any.
#define KP_EACH_WITH_HASH(type, item, index, wanted)                                               \
  for (type *item = kp_index_skip_to(*kp_index_bucket(index, wanted), wanted); item;               \
       item = kp_index_skip_to(((const kp_link *)item)->chain, wanted))
// NOLINTEND(bugprone-macro-parentheses)

void kp_index_add(kp_index *index, kp_arena *arena, kp_link *link, uint64_t hash);
// `link` must be in the index.
void kp_index_remove(kp_index *index, kp_link *link);
