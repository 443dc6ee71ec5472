#include "plugin/core/timer.h"

#include "plugin/sys/warnings.h"

#include <math.h>

enum {
  // The inline window stands here until the second duration places it, so that nothing matches it.
  UNPLACED = 1 << 20,
  READ_TRIES = 64,
};

static void place(kp_window *window, int64_t bucket) {
  KP_POKE(window->first_bucket, KP_MAX(bucket - KP_WINDOW_BUCKETS / 2, 0));
}

static uint64_t calls_in(const kp_window *window) {
  uint64_t calls = 0;
  for (size_t slot = 0; slot < KP_WINDOW_BUCKETS; slot++) {
    calls += window->counts[slot];
  }
  return calls;
}

static void move_counts(kp_window *to, const kp_window *from) {
  KP_POKE(to->first_bucket, from->first_bucket);
  for (size_t slot = 0; slot < KP_WINDOW_BUCKETS; slot++) {
    KP_POKE(to->counts[slot], from->counts[slot]);
  }
}

// Only the inline window is on the hot path, and a warm-up may have placed it badly.
static void promote_if_busier(kp_timer *timer, kp_window *window) {
  if (calls_in(window) > calls_in(&timer->window)) {
    kp_window demoted = timer->window;
    move_counts(&timer->window, window);
    move_counts(window, &demoted);
  }
}

static void count_in_windows(kp_timer *timer, kp_arena *arena, int64_t bucket) {
  kp_window *window = &timer->window;
  if (window->first_bucket == UNPLACED) {
    place(window, bucket);
  }
  for (;; window = window->next) {
    int64_t slot = bucket - window->first_bucket;
    if (slot >= 0 && slot < KP_WINDOW_BUCKETS && window->counts[slot] != UINT32_MAX) {
      uint32_t count = window->counts[slot] + 1;
      KP_POKE(window->counts[slot], count);
      if (window != &timer->window && (count & (count - 1)) == 0) {
        promote_if_busier(timer, window);
      }
      return;
    }
    if (window->next) {
      continue;
    }
    kp_window *another = kp_arena_alloc(arena, sizeof *another);
    if (!another) {
      kp_warn_out_of_memory();
      KP_BUMP(window->counts[slot < 0 ? 0 : KP_WINDOW_BUCKETS - 1], 1);
      return;
    }
    place(another, bucket);
    KP_POKE(window->next, another);
  }
}

void kp_timer_add_rare(kp_timer *timer, kp_arena *arena, uint64_t ticks, uint64_t end_ticks) {
  // Even, also if a signal handler jumped out of an earlier call.
  uint64_t sequence = timer->sequence & ~UINT64_C(1);
  KP_POKE(timer->sequence, sequence + 1);
  uint64_t least = ticks;
  uint64_t greatest = ticks;
  if (sequence) {
    least = KP_MIN(ticks, timer->min_ticks);
    greatest = KP_MAX(ticks, timer->min_ticks + timer->span_ticks - 1);
    if (sequence > 2) {
      count_in_windows(timer, arena,
                       (int64_t)kp_histogram_bucket(kp_clock_rough_ns(timer->latest_ticks)));
    }
  } else {
    KP_POKE(timer->window.first_bucket, UNPLACED);
    KP_POKE(timer->first_ticks, ticks);
    KP_POKE(timer->first_start_ticks, end_ticks - ticks);
  }
  KP_POKE(timer->min_ticks, least);
  KP_POKE(timer->span_ticks, greatest - least + 1);
  kp_timer_add_sums(timer, ticks, end_ticks);
  KP_POKE(timer->sequence, sequence + 2);
}

double kp_ticks_to_ns(uint64_t ticks, double ns_per_tick) {
  return floor((double)ticks * ns_per_tick);
}

double kp_ticks_to_run_ns(uint64_t ticks, double ns_per_tick) {
  return kp_ticks_to_ns(kp_ticks_between(kp_clock_origin_ticks(), ticks), ns_per_tick);
}

static void add_to_histogram(kp_reading *reading, uint64_t bucket, uint64_t count) {
  // The reading has room for every bucket, so the histogram never asks for memory.
  kp_histogram_add(&reading->histogram, NULL, KP_MIN(bucket, KP_HISTOGRAM_BUCKETS - 1), count);
}

static void read_once(const kp_timer *timer, uint64_t calls, double ns_per_tick,
                      kp_reading *reading) {
  double *metrics = reading->metrics;
  kp_metrics_clear(metrics);
  reading->histogram = (kp_histogram){.bins = reading->bins, .capacity = KP_HISTOGRAM_BUCKETS};
  if (!calls) {
    return;
  }
  uint64_t total = KP_PEEK(timer->total_ticks);
  uint64_t first = KP_PEEK(timer->first_ticks);
  uint64_t least = KP_PEEK(timer->min_ticks);
  uint64_t bits = KP_PEEK(timer->squares_bits);
  double squares;
  memcpy(&squares, &bits, sizeof squares);
  double deviations = (double)total - (double)calls * (double)first;
  metrics[KP_CALLS] = metrics[KP_TIMED_CALLS] = (double)calls;
  metrics[KP_TOTAL_NS] = metrics[KP_SUM_NS] = kp_ticks_to_ns(total, ns_per_tick);
  metrics[KP_M2] =
      fmax(squares - deviations * deviations / (double)calls, 0) * ns_per_tick * ns_per_tick;
  metrics[KP_MIN_NS] = kp_ticks_to_ns(least, ns_per_tick);
  metrics[KP_MAX_NS] = kp_ticks_to_ns(least + KP_PEEK(timer->span_ticks) - 1, ns_per_tick);
  metrics[KP_FIRST_NS] = kp_ticks_to_run_ns(KP_PEEK(timer->first_start_ticks), ns_per_tick);
  metrics[KP_LAST_NS] = kp_ticks_to_run_ns(KP_PEEK(timer->last_end_ticks), ns_per_tick);
  add_to_histogram(reading, kp_histogram_bucket(kp_clock_rough_ns(first)), 1);
  if (calls > 1) {
    add_to_histogram(reading, kp_histogram_bucket(kp_clock_rough_ns(KP_PEEK(timer->latest_ticks))),
                     1);
  }
  for (const kp_window *window = &timer->window; window; window = KP_PEEK(window->next)) {
    for (int64_t slot = 0; slot < KP_WINDOW_BUCKETS; slot++) {
      uint32_t count = KP_PEEK(window->counts[slot]);
      if (count) {
        add_to_histogram(reading, (uint64_t)(KP_PEEK(window->first_bucket) + slot), count);
      }
    }
  }
}

void kp_timer_read(const kp_timer *timer, double ns_per_tick, kp_reading *reading) {
  // A writer that never rests, or that crashed half-way, leaves the figures a few calls apart.
  for (int tries = 0; tries < READ_TRIES; tries++) {
    uint64_t sequence = KP_PEEK(timer->sequence);
    read_once(timer, sequence / 2, ns_per_tick, reading);
    if (sequence % 2 == 0 && sequence == KP_PEEK(timer->sequence)) {
      return;
    }
  }
}

void kp_reading_add_call(kp_reading *reading, uint64_t ticks, uint64_t end_ticks,
                         double ns_per_tick) {
  double call[KP_METRIC_COUNT];
  kp_metrics_of_call(call, kp_ticks_to_run_ns(end_ticks - ticks, ns_per_tick),
                     kp_ticks_to_run_ns(end_ticks, ns_per_tick),
                     kp_ticks_to_ns(ticks, ns_per_tick));
  kp_metrics_merge(reading->metrics, call);
  add_to_histogram(reading, kp_histogram_bucket(kp_clock_rough_ns(ticks)), 1);
}
