#include "plugin/sys/clock.h"

#include "plugin/sys/io.h"

#include <time.h>

bool kp_clock_counts_cycles;
double kp_clock_rough_ns_per_tick = 1;

static kp_instant origin;
static bool cycles_trusted;

uint64_t kp_clock_monotonic_ns(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

// Of a few tries, the one in which the two clocks were read closest together.
static kp_instant read_both_clocks(void) {
  kp_instant best = {0};
  uint64_t best_spread = UINT64_MAX;
  for (int i = 0; i < 5; i++) {
    uint64_t before = kp_clock_cycles();
    uint64_t ns = kp_clock_monotonic_ns();
    uint64_t spread = kp_clock_cycles() - before;
    if (spread < best_spread) {
      best_spread = spread;
      best = (kp_instant){before + spread / 2, ns};
    }
  }
  return best;
}

static bool can_trust_cycles(void) {
#if defined(__x86_64__)
  // Linux keeps time with the counter only if it is invariant and in step across cores.
  char source[32];
  kp_io_read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                  sizeof source);
  return strcmp(source, "tsc\n") == 0;
#elif defined(__aarch64__)
  // The architecture promises one steady counter for all cores, and Linux traps the read on a
  // processor whose counter has a known fault. /sys may be missing, or be an emulator's host's.
  return true;
#else
  return false;
#endif
}

void kp_clock_init(void) {
  cycles_trusted = can_trust_cycles();
  origin = cycles_trusted ? read_both_clocks() : (kp_instant){0, kp_clock_monotonic_ns()};
}

static double ns_per_cycle(void) {
  kp_instant now = read_both_clocks();
  return (double)(now.ns - origin.ns) / (double)KP_MAX(now.ticks - origin.ticks, 1);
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
  return kp_clock_counts_cycles ? origin.ticks : origin.ns;
}

uint64_t kp_clock_origin_ns(void) {
  return origin.ns;
}

kp_instant kp_clock_instant(void) {
  if (kp_clock_counts_cycles) {
    return read_both_clocks();
  }
  uint64_t ns = kp_clock_monotonic_ns();
  return (kp_instant){ns, ns};
}

const char *kp_clock_name(void) {
  return kp_clock_counts_cycles ? "cycles" : "monotonic";
}

double kp_clock_ns_per_tick(void) {
  return kp_clock_counts_cycles ? ns_per_cycle() : 1;
}
