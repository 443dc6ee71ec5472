#include "plugin/probes/memory/stacks.h"

#include "common/base/hash.h"
#include "common/base/out.h"
#include "plugin/sys/debug_info.h"
#include "plugin/sys/demangle.h"
#include "plugin/sys/pool.h"
#include "plugin/sys/sync.h"
#include "plugin/sys/warnings.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>

enum {
  MOST_FRAMES = 48
};

struct kp_stack {
  kp_link link;
  size_t first_outside; // Of the libraries that are never the answer.
  const char *fallback; // That frame's symbol, or module+offset.
  size_t count;
  void *frames[];
};

static kp_lock lock;
static kp_pool pool = KP_POOL_FOR(KP_POOL_ROWS);
static kp_index known;

static const char *file_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

static bool starts_with_any(const char *text, const char *const *prefixes) {
  while (*prefixes && !kp_starts_with(text, *prefixes)) {
    prefixes++;
  }
  return *prefixes;
}

static bool is_library_module(const char *path) {
  static const char *const names[] = {"libkokkos", "libtrilinos_kokkos",
                                      "libstdc++", "libc++",
                                      "libc.so",   "libgomp",
                                      "libomp",    "libasan",
                                      "libtsan",   NULL};
  return starts_with_any(file_name(path), names);
}

static bool is_library_symbol(const char *symbol) {
  static const char *const namespaces[] = {"6Kokkos", "St", "Sa", "9__gnu_cxx", NULL};
  if (!symbol || !kp_starts_with(symbol, "_Z")) {
    return false;
  }
  // Past the marks for a local entity, a nested name and a const method.
  return starts_with_any(symbol + 2 + strspn(symbol + 2, "ZNKL"), namespaces);
}

static bool is_library_file(const char *path) {
  return path && (kp_starts_with(file_name(path), "Kokkos_") || strstr(path, "/include/c++/"));
}

// A return address can already belong to the next line, or the next function.
static const char *call_address(const void *frame) {
  return (const char *)frame - 1;
}

static size_t find_first_outside(void *const *frames, size_t count, kp_out *description) {
  Dl_info own;
  Dl_info info;
  dladdr(&lock, &own);
  for (size_t i = 0; i < count; i++) {
    if (!dladdr(call_address(frames[i]), &info) || info.dli_fbase == own.dli_fbase ||
        is_library_module(info.dli_fname) || is_library_symbol(info.dli_sname)) {
      continue;
    }
    if (info.dli_sname) {
      kp_demangle_symbol(description, info.dli_sname);
    } else {
      kp_out_format(description, "%s+0x", file_name(info.dli_fname));
      kp_out_hex(description, (uint64_t)(call_address(frames[i]) - (char *)info.dli_fbase), 1);
    }
    return i;
  }
  return count;
}

// With the lock held.
static kp_stack *find(void *const *frames, size_t count, uint64_t hash) {
  KP_EACH_WITH_HASH (kp_stack, stack, &known, hash) {
    if (stack->count == count && memcmp(stack->frames, frames, count * sizeof *frames) == 0) {
      return stack;
    }
  }
  return NULL;
}

// Two threads may both add one stack; their rows merge in the report.
static kp_stack *add(void *const *frames, size_t count, uint64_t hash) {
  KP_LOCAL_OUT(description, 1024);
  size_t first_outside = find_first_outside(frames, count, &description);
  if (!kp_lock_acquire(&lock)) {
    return NULL;
  }
  const char *fallback = kp_arena_copy(&pool.arena, description.data, description.used);
  kp_stack *stack =
      fallback ? kp_arena_alloc(&pool.arena, sizeof *stack + count * sizeof *frames) : NULL;
  if (stack) {
    stack->first_outside = first_outside;
    stack->fallback = *fallback ? fallback : NULL;
    stack->count = count;
    memcpy(stack->frames, frames, count * sizeof *frames);
    kp_index_add(&known, &pool.arena, &stack->link, hash);
  } else {
    kp_warn_out_of_memory();
  }
  kp_lock_release(&lock);
  return stack;
}

void kp_stacks_start(void) {
  void *frame;
  backtrace(&frame, 1);
}

const kp_stack *kp_stacks_capture(void) {
  int saved_errno = errno;
  void *frames[MOST_FRAMES];
  size_t count = (size_t)backtrace(frames, MOST_FRAMES);
  uint64_t hash = kp_hash_bytes(frames, count * sizeof *frames, 0);
  kp_stack *stack = NULL;
  if (kp_lock_acquire(&lock)) {
    stack = find(frames, count, hash);
    kp_lock_release(&lock);
    stack = stack ? stack : add(frames, count, hash);
  }
  errno = saved_errno;
  return stack;
}

typedef struct {
  kp_entry entry;
  struct {
    const void *frame;
  } key;
  bool looked_up;
  bool in_library;
  kp_source source; // Without a function if nothing is known of the frame.
} resolved_frame;

static void look_up(kp_profile *profile, resolved_frame *frame) {
  kp_debug_frame inlined[KP_MOST_INLINED];
  size_t count = kp_debug_info_frames((uintptr_t)call_address(frame->key.frame), inlined);
  size_t i = 0;
  while (i < count &&
         (is_library_symbol(inlined[i].function) || is_library_file(inlined[i].file))) {
    i++;
  }
  Dl_info info;
  frame->looked_up = true;
  frame->in_library = (count && i == count) || (dladdr(call_address(frame->key.frame), &info) &&
                                                is_library_module(info.dli_fname));
  if (i < count && inlined[i].function) {
    KP_LOCAL_OUT(function, 1024);
    kp_demangle_symbol(&function, inlined[i].function);
    frame->source =
        (kp_source){kp_profile_copy_name(profile, kp_out_string(&function)),
                    kp_profile_copy_name(profile, inlined[i].file), inlined[i].line, NULL};
  }
}

kp_source kp_stacks_source(kp_profile *profile, const kp_stack *stack, kp_list *resolved) {
  if (!stack) {
    return (kp_source){0};
  }
  for (size_t i = stack->first_outside; resolved && i < stack->count; i++) {
    resolved_frame *frame = KP_LIST_ROW(resolved_frame, resolved, profile->arena, stack->frames[i]);
    if (frame && !frame->looked_up) {
      look_up(profile, frame);
    }
    if (frame && frame->in_library) {
      continue;
    }
    if (frame && frame->source.function) {
      return frame->source;
    }
    break;
  }
  return (kp_source){.function = kp_profile_name(profile, stack->fallback)};
}
