#include "plugin/probes/memory/high_water.h"

#include "plugin/sys/sync.h"

enum {
  ENTRIES = 32
};

// Each entry is the last rise in one stretch of time. When they run out, the stretches double.
// A report reads it without the ledger's lock.
typedef struct kp_high_water_log {
  unsigned stretch_bits;
  size_t count;
  struct {
    uint64_t ticks, bytes;
  } entries[ENTRIES];
} kp_high_water_log;

static void append(kp_high_water_log *log, uint64_t origin, uint64_t ticks, uint64_t bytes) {
  size_t count = log->count;
  if (count && (log->entries[count - 1].ticks - origin) >> log->stretch_bits ==
                   (ticks - origin) >> log->stretch_bits) {
    count--;
  }
  KP_POKE(log->entries[count].ticks, ticks);
  KP_POKE(log->entries[count].bytes, bytes);
  KP_POKE(log->count, count + 1);
}

void kp_high_water_rise(kp_high_water *mark, kp_arena *arena, uint64_t bytes, uint64_t now) {
  bool is_first = !mark->bytes;
  mark->bytes = bytes;
  if (is_first) {
    mark->first_ticks = now;
    mark->first_bytes = bytes;
    return;
  }
  if (!mark->log) {
    mark->log = kp_arena_alloc(arena, sizeof *mark->log);
  }
  kp_high_water_log *log = mark->log;
  if (!log) {
    return;
  }
  append(log, mark->first_ticks, KP_MAX(now, mark->first_ticks), bytes);
  while (log->count == ENTRIES) {
    log->stretch_bits++;
    KP_POKE(log->count, 0);
    for (size_t i = 0; i < ENTRIES; i++) {
      append(log, mark->first_ticks, log->entries[i].ticks, log->entries[i].bytes);
    }
  }
}

uint64_t kp_high_water_at(const kp_high_water *mark, uint64_t ticks) {
  uint64_t bytes = ticks >= mark->first_ticks ? mark->first_bytes : 0;
  const kp_high_water_log *log = mark->log;
  for (size_t i = 0; log && i < KP_PEEK(log->count) && KP_PEEK(log->entries[i].ticks) <= ticks;
       i++) {
    bytes = KP_PEEK(log->entries[i].bytes);
  }
  return bytes;
}
