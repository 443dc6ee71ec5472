#include "common/base/arena.h"

static size_t padding(const kp_arena *arena, size_t alignment) {
  return (size_t)(-(uintptr_t)arena->next & (alignment - 1));
}

void *kp_arena_alloc_aligned(kp_arena *arena, size_t bytes, size_t alignment) {
  bool fits =
      arena->next && padding(arena, alignment) + bytes <= (size_t)(arena->end - arena->next);
  if (!fits && !(arena->refill && arena->refill(arena, bytes + alignment))) {
    arena->failed = true;
    return NULL;
  }
  char *memory = arena->next + padding(arena, alignment);
  arena->next = memory + bytes;
  return memory;
}

void *kp_arena_alloc(kp_arena *arena, size_t bytes) {
  return kp_arena_alloc_aligned(arena, bytes, sizeof(double));
}

char *kp_arena_copy(kp_arena *arena, const char *text, size_t bytes) {
  char *copy = kp_arena_alloc_aligned(arena, bytes + 1, 1);
  if (copy) {
    memcpy(copy, text, bytes);
  }
  return copy;
}

bool kp_buffer_fit(kp_buffer *buffer, kp_arena *arena, size_t bytes) {
  char *larger = bytes > buffer->capacity ? kp_arena_alloc(arena, 2 * bytes) : NULL;
  if (larger) {
    *buffer = (kp_buffer){larger, 2 * bytes};
  }
  return bytes <= buffer->capacity;
}
