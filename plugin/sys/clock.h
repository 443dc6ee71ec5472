// Time in ticks: of the cycle counter where it can be trusted, else of CLOCK_MONOTONIC.
#pragma once

#include "plugin/sys/sync.h"

extern bool kp_clock_counts_cycles;
// Measured over start-up, and good to about 0.1%: enough to choose a histogram bucket.
extern double kp_clock_rough_ns_per_tick;

uint64_t kp_clock_monotonic_ns(void);

KP_INLINE uint64_t kp_clock_cycles(void) {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  uint64_t cycles;
  __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(cycles));
  return cycles;
#else
  return 0;
#endif
}

KP_INLINE uint64_t kp_clock_ticks(void) {
  return KP_LIKELY(KP_PEEK(kp_clock_counts_cycles)) ? kp_clock_cycles() : kp_clock_monotonic_ns();
}

// The counters of two cores can be a few ticks apart, so a difference can come out negative.
KP_INLINE uint64_t kp_ticks_between(uint64_t start, uint64_t end) {
  return (int64_t)(end - start) < 0 ? 0 : end - start;
}

static inline double kp_clock_rough_ns(uint64_t ticks) {
  return (double)(int64_t)ticks * kp_clock_rough_ns_per_tick;
}

// Marks the start of the run.
void kp_clock_init(void);
// Chooses the source. The time since kp_clock_init calibrates it, so nothing has to sleep.
void kp_clock_start(bool cycles_allowed);
uint64_t kp_clock_origin_ticks(void);
uint64_t kp_clock_origin_ns(void);

// One moment, in ticks and on CLOCK_MONOTONIC.
typedef struct {
  uint64_t ticks, ns;
} kp_instant;

kp_instant kp_clock_instant(void);

const char *kp_clock_name(void);

// The length of a tick, measured over the whole run so far.
double kp_clock_ns_per_tick(void);
