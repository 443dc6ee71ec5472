#include "plugin/probes/memory/high_water.h"

#include "plugin/sys/sync.h"

enum {
  ENTRIES = 32
};

// Each entry is the last rise in one stretch of time. When they run out, the stretches double.
// A report reads it without the ledger's lock.
typedef struct kp_height_log {
  unsigned stretch_bits;
  size_t count;
  struct {
    uint64_t ticks, bytes;
  } entries[ENTRIES];
} kp_height_log;

static void append(kp_height_log *log, uint64_t origin, uint64_t ticks, uint64_t bytes) {
  size_t count = log->count;
  if (count && (log->entries[count - 1].ticks - origin) >> log->stretch_bits ==
                   (ticks - origin) >> log->stretch_bits) {
    count--;
  }
  KP_POKE(log->entries[count].ticks, ticks);
  KP_POKE(log->entries[count].bytes, bytes);
  KP_POKE(log->count, count + 1);
}

void kp_heights_rise(kp_heights *heights, kp_arena *arena, uint64_t bytes, uint64_t now) {
  bool is_first = !heights->bytes;
  heights->bytes = bytes;
  if (is_first) {
    heights->first_ticks = now;
    heights->first_bytes = bytes;
    return;
  }
  if (!heights->log) {
    heights->log = kp_arena_alloc(arena, sizeof *heights->log);
  }
  kp_height_log *log = heights->log;
  if (!log) {
    return;
  }
  append(log, heights->first_ticks, KP_MAX(now, heights->first_ticks), bytes);
  while (log->count == ENTRIES) {
    log->stretch_bits++;
    KP_POKE(log->count, 0);
    for (size_t i = 0; i < ENTRIES; i++) {
      append(log, heights->first_ticks, log->entries[i].ticks, log->entries[i].bytes);
    }
  }
}

uint64_t kp_heights_at(const kp_heights *heights, uint64_t ticks) {
  uint64_t bytes = ticks >= heights->first_ticks ? heights->first_bytes : 0;
  const kp_height_log *log = heights->log;
  for (size_t i = 0; log && i < KP_PEEK(log->count) && KP_PEEK(log->entries[i].ticks) <= ticks;
       i++) {
    bytes = KP_PEEK(log->entries[i].bytes);
  }
  return bytes;
}
