#include "plugin/sys/stacks/callers.h"

#include "common/base/hash.h"
#include "plugin/sys/demangle.h"
#include "plugin/sys/pool.h"
#include "plugin/sys/sync.h"
#include "plugin/sys/warnings.h"

#include <dlfcn.h>
#include <errno.h>

enum {
  MOST_FRAMES = 32
};

static kp_lock lock;
static kp_pool pool = KP_POOL_FOR(KP_POOL_ROWS);
static kp_index known;

static void write_fallback(kp_out *out, const kp_walk *walk) {
  for (size_t i = 0; i < walk->count && !out->used; i++) {
    kp_code code = walk->frames[i];
    Dl_info info = {0};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    dladdr((void *)(KP_PEEK(kp_code_module(code)->bias) + kp_code_address(code)), &info);
    if (!info.dli_sname) {
      kp_code_write(out, code);
    } else if (!kp_symbol_is_of_library(info.dli_sname)) {
      kp_demangle_symbol(out, info.dli_sname);
    }
  }
}

// With the lock held.
static kp_stack *find(const kp_walk *walk, uint64_t hash) {
  KP_EACH_WITH_HASH (kp_stack, stack, &known, hash) {
    if (stack->count == walk->count &&
        memcmp(stack->frames, walk->frames, walk->count * sizeof(kp_code)) == 0) {
      return stack;
    }
  }
  return NULL;
}

// Two threads may both add one stack; their rows merge in the report.
static KP_COLD kp_stack *add(const kp_walk *walk, uint64_t hash) {
  KP_LOCAL_OUT(description, 1024);
  write_fallback(&description, walk);
  if (!kp_lock_acquire(&lock)) {
    return NULL;
  }
  size_t bytes = walk->count * sizeof(kp_code);
  const char *fallback = kp_arena_copy(&pool.arena, description.data, description.used);
  kp_stack *stack = fallback ? kp_arena_alloc(&pool.arena, sizeof *stack + bytes) : NULL;
  if (stack) {
    stack->fallback = *fallback ? fallback : NULL;
    stack->count = walk->count;
    memcpy(stack->frames, walk->frames, bytes);
    kp_index_add(&known, &pool.arena, &stack->link, hash);
  } else {
    kp_warn_out_of_memory();
  }
  kp_lock_release(&lock);
  return stack;
}

const kp_stack *kp_stack_capture(void) {
  int saved_errno = errno;
  kp_code frames[MOST_FRAMES];
  kp_walk walk = {.frames = frames, .room = MOST_FRAMES};
  kp_walk_here(&walk);
  uint64_t hash = kp_hash_bytes(frames, walk.count * sizeof *frames, 0);
  kp_stack *stack = NULL;
  if (kp_lock_acquire(&lock)) {
    stack = find(&walk, hash);
    kp_lock_release(&lock);
    stack = stack ? stack : add(&walk, hash);
  }
  errno = saved_errno;
  return stack;
}

kp_source kp_stack_source(kp_profile *profile, const kp_stack *stack) {
  if (!stack || !stack->fallback) {
    return (kp_source){0};
  }
  return (kp_source){.function = kp_profile_name(profile, stack->fallback),
                     .stack = kp_code_path(profile, stack->frames, stack->count)};
}
