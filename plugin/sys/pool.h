// The tool's own memory: mapped, counted and capped. It stays out of the heap that is being
// measured, and works when the program's malloc does not.
#pragma once

#include "common/base/arena.h"

typedef enum {
  // For what becomes a row of the report. Each byte also sets aside the report's share, so
  // that a report needs no new memory from a process that has run out.
  KP_POOL_ROWS,
  // For rows that add nothing to a report: another thread has them too, or they are left out.
  KP_POOL_UNREPORTED_ROWS,
  // For everything else. It may also use the last part of the cap, which rows may not.
  KP_POOL_WORK,
} kp_pool_use;

typedef struct {
  kp_arena arena;
  kp_pool_use use;
  size_t mapped_bytes;
} kp_pool;

bool kp_pool_refill(kp_arena *arena, size_t bytes);

#define KP_POOL_FOR(purpose)                                                                       \
  { .arena = {.refill = kp_pool_refill}, .use = (purpose) }

void kp_pool_set_cap(size_t bytes);
size_t kp_pool_cap_bytes(void);
// Whether rows have used most of what they may.
bool kp_pool_is_nearly_full(void);
// What counts against the cap now.
size_t kp_pool_bytes(void);
// Of that, what recording has mapped, and so may have made resident.
size_t kp_pool_mapped_bytes(void);

// The memory set aside for a report, as an arena. One report at a time.
kp_arena *kp_pool_borrow_reserve(void);
void kp_pool_return_reserve(void);
