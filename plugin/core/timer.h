// The durations of one thing's calls. One thread adds to a timer; any thread may read it.
// Zeroed, it is empty.
#pragma once

#include "common/model/metrics.h"
#include "plugin/sys/clock.h"

enum {
  KP_WINDOW_BUCKETS = 32
};

// A stretch of the histogram, four doublings wide. Most timers never need a second one.
typedef struct kp_window {
  int64_t first_bucket;
  uint32_t counts[KP_WINDOW_BUCKETS];
  struct kp_window *next;
} kp_window;

typedef struct {
  uint64_t sequence; // Twice the calls, plus one while a call is being added.
  uint64_t total_ticks;
  uint64_t min_ticks;
  uint64_t span_ticks; // max - min + 1, so that one comparison finds a new extreme.
  // The first duration. Deviations are taken from it, which keeps the variance accurate. It is
  // left out of the windows: it is often an outlier, and would misplace the first of them.
  uint64_t first_ticks;
  uint64_t squares_bits; // A double: the sum of squared deviations.
  uint64_t last_end_ticks;
  // The latest duration, which the next call puts into a window. Its bucket then does not have to
  // wait for the clock, and nor does all that follows.
  uint64_t latest_ticks;
  kp_window window;
  uint64_t first_start_ticks;
} kp_timer;

void kp_timer_add_rare(kp_timer *timer, kp_arena *arena, uint64_t ticks, uint64_t end_ticks);

KP_INLINE void kp_timer_add_sums(kp_timer *timer, uint64_t ticks, uint64_t end_ticks) {
  double deviation = (double)(int64_t)(ticks - timer->first_ticks);
  double squares;
  memcpy(&squares, &timer->squares_bits, sizeof squares);
  squares += deviation * deviation;
  uint64_t bits;
  memcpy(&bits, &squares, sizeof bits);
  KP_POKE(timer->squares_bits, bits);
  KP_BUMP(timer->total_ticks, ticks);
  KP_POKE(timer->last_end_ticks, end_ticks);
  KP_POKE(timer->latest_ticks, ticks);
}

// Adds the call if it is like the earlier ones, and returns whether it was.
KP_INLINE bool kp_timer_add_usual(kp_timer *timer, uint64_t ticks, uint64_t end_ticks) {
  int64_t bucket = kp_histogram_unclamped_bucket(kp_clock_rough_ns(timer->latest_ticks));
  uint64_t slot = (uint64_t)(bucket - timer->window.first_bucket);
  if (KP_UNLIKELY(ticks - timer->min_ticks >= timer->span_ticks || slot >= KP_WINDOW_BUCKETS)) {
    return false;
  }
  uint32_t count = timer->window.counts[slot] + 1;
  if (KP_UNLIKELY(!count)) {
    return false;
  }
  uint64_t sequence = timer->sequence;
  KP_POKE(timer->sequence, sequence + 1);
  KP_POKE(timer->window.counts[slot], count);
  kp_timer_add_sums(timer, ticks, end_ticks);
  KP_POKE(timer->sequence, sequence + 2);
  return true;
}

KP_INLINE void kp_timer_add(kp_timer *timer, kp_arena *arena, uint64_t ticks, uint64_t end_ticks) {
  if (KP_UNLIKELY(!kp_timer_add_usual(timer, ticks, end_ticks))) {
    kp_timer_add_rare(timer, arena, ticks, end_ticks);
  }
}

static inline uint64_t kp_timer_calls(const kp_timer *timer) {
  return KP_PEEK(timer->sequence) / 2;
}

// Some calls of one thing, in nanoseconds, ready to be merged into a row.
typedef struct {
  double metrics[KP_METRIC_COUNT];
  kp_histogram histogram;
  kp_bin bins[KP_HISTOGRAM_BUCKETS];
} kp_reading;

// Rounded down, so that parts never add up to more than their whole.
double kp_ticks_to_ns(uint64_t ticks, double ns_per_tick);
// The time from the start of the run to a reading of the clock.
double kp_ticks_to_run_ns(uint64_t ticks, double ns_per_tick);

void kp_timer_read(const kp_timer *timer, double ns_per_tick, kp_reading *reading);
// Adds a call that no timer holds, because it is still open.
void kp_reading_add_call(kp_reading *reading, uint64_t ticks, uint64_t end_ticks,
                         double ns_per_tick);
