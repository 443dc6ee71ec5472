// A bump allocator. Its memory is zeroed, never moves and is never freed piece by piece.
// An arena is not thread-safe.
#pragma once

#include "common/base/compiler.h"

typedef struct kp_arena {
  char *next;
  char *end;
  // Points next and end at zeroed memory of at least `bytes`, or returns false.
  bool (*refill)(struct kp_arena *arena, size_t bytes);
  bool failed; // Some request was refused.
} kp_arena;

// All return NULL when there is no memory. `alignment` is a power of two.
void *kp_arena_alloc_aligned(kp_arena *arena, size_t bytes, size_t alignment);
void *kp_arena_alloc(kp_arena *arena, size_t bytes);
// The copy is followed by a terminating zero.
char *kp_arena_copy(kp_arena *arena, const char *text, size_t bytes);

// Room that is used again and again. Zeroed, it is empty.
typedef struct {
  char *data;
  size_t capacity;
} kp_buffer;

// Makes it hold `bytes`, losing what is in it if it has to grow. False without memory.
bool kp_buffer_fit(kp_buffer *buffer, kp_arena *arena, size_t bytes);
