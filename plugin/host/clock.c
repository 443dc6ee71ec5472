#include "plugin/host/clock.h"

#include "plugin/host/io.h"

#include <time.h>

bool kp_clock_counts_cycles;
double kp_clock_rough_ns_per_tick = 1;

typedef struct {
  uint64_t cycles, ns;
} instant;

static instant origin;
static bool cycles_trusted;

uint64_t kp_clock_monotonic_ns(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

// Of a few tries, the one in which the two clocks were read closest together.
static instant read_both_clocks(void) {
  instant best = {0};
  uint64_t best_spread = UINT64_MAX;
  for (int i = 0; i < 5; i++) {
    uint64_t before = kp_clock_cycles();
    uint64_t ns = kp_clock_monotonic_ns();
    uint64_t spread = kp_clock_cycles() - before;
    if (spread < best_spread) {
      best_spread = spread;
      best = (instant){before + spread / 2, ns};
    }
  }
  return best;
}

// Linux keeps time with the counter only if it is invariant and in step across cores.
static bool kernel_trusts_cycles(void) {
  char source[32];
  kp_io_read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                  sizeof source);
#if defined(__x86_64__)
  return strcmp(source, "tsc\n") == 0;
#elif defined(__aarch64__)
  return strcmp(source, "arch_sys_counter\n") == 0;
#else
  return false;
#endif
}

void kp_clock_init(void) {
  cycles_trusted = kernel_trusts_cycles();
  origin = cycles_trusted ? read_both_clocks() : (instant){0, kp_clock_monotonic_ns()};
}

static double ns_per_cycle(void) {
  instant now = read_both_clocks();
  return (double)(now.ns - origin.ns) / (double)KP_MAX(now.cycles - origin.cycles, 1);
}

void kp_clock_start(bool cycles_allowed) {
  double rate = cycles_allowed && cycles_trusted ? ns_per_cycle() : 0;
  // Outside 10 MHz to 20 GHz something is wrong with one of the clocks.
  if (rate >= 0.05 && rate <= 100) {
    kp_clock_rough_ns_per_tick = rate;
    KP_POKE(kp_clock_counts_cycles, true);
  }
}

uint64_t kp_clock_origin_ticks(void) {
  return kp_clock_counts_cycles ? origin.cycles : origin.ns;
}

const char *kp_clock_name(void) {
  return kp_clock_counts_cycles ? "cycles" : "monotonic";
}

double kp_clock_ns_per_tick(void) {
  return kp_clock_counts_cycles ? ns_per_cycle() : 1;
}
