#include "plugin/probes/sampling.h"

#include "common/base/hash.h"
#include "plugin/core/timer.h"
#include "plugin/options/options.h"
#include "plugin/sys/process.h"

enum {
  ALWAYS_TIMED = 2
};

bool kp_sampler_takes(kp_sampler *sampler, const char *name, uint64_t site) {
  uint64_t call = sampler->begun++;
  if (!call) {
    uint64_t seed = kp_hash_mix(kp_options.sample_seed, kp_process_rank());
    sampler->random = kp_hash_bytes(name, strlen(name), kp_hash_mix(seed, site));
  }
  if (call < ALWAYS_TIMED) {
    return true;
  }
  uint64_t place = (call - ALWAYS_TIMED) % kp_options.sample;
  if (!place) {
    sampler->chosen =
        kp_hash_mix(kp_hash_mix(sampler->random, call), sampler->random) % kp_options.sample;
  }
  return place == sampler->chosen;
}

static double squares_of(const kp_sampler *sampler) {
  uint64_t bits = KP_PEEK(sampler->squares_bits);
  double squares;
  memcpy(&squares, &bits, sizeof squares);
  return squares;
}

void kp_sampler_add(kp_sampler *sampler, uint64_t ticks) {
  if (sampler->timed < ALWAYS_TIMED) {
    KP_POKE(sampler->second_ticks, ticks);
  } else {
    double deviation = (double)(int64_t)(ticks - sampler->second_ticks);
    double squares = squares_of(sampler) + deviation * deviation;
    uint64_t bits;
    memcpy(&bits, &squares, sizeof bits);
    KP_POKE(sampler->squares_bits, bits);
    KP_POKE(sampler->max_ticks, KP_MAX(sampler->max_ticks, ticks));
    KP_BUMP(sampler->sum_ticks, ticks);
  }
  KP_BUMP(sampler->timed, 1);
}

void kp_sampler_pass(kp_sampler *sampler, uint64_t ticks, uint64_t end_ticks) {
  KP_BUMP(sampler->passed_ticks, ticks);
  KP_POKE(sampler->last_end_ticks, end_ticks);
  KP_BUMP(sampler->passed, 1);
}

// Student's t for 95%, within 3%.
static double t_quantile(double freedom) {
  return 1.96 + 2.4 / freedom + 8.4 / (freedom * freedom * freedom);
}

// Half the interval of the sum of `passed` calls, in ticks, from `count` random ones.
static double margin_of(const kp_sampler *sampler, double count, double mean, double passed) {
  double second = (double)KP_PEEK(sampler->second_ticks);
  if (count < 2) {
    return passed * fmax(mean, second); // Nothing is known of the spread.
  }
  double variance =
      fmax(squares_of(sampler) - count * (mean - second) * (mean - second), 0) / (count - 1);
  // A sample that has met too few of the rare long calls also understates its variance. So there is
  // room for two more like the longest, as in Wilson's interval for a rare event.
  double unseen = 2 * fmax((double)KP_PEEK(sampler->max_ticks) - mean, 0) * passed / count;
  return t_quantile(count - 1) * sqrt(variance * passed * (passed / count + 1)) + unseen;
}

double kp_sampler_estimate(const kp_sampler *sampler, double ns_per_tick, double *metrics) {
  double passed = (double)KP_PEEK(sampler->passed);
  double count = (double)KP_PEEK(sampler->timed) - ALWAYS_TIMED;
  metrics[KP_CALLS] += passed;
  if (passed == 0 || count <= -ALWAYS_TIMED) {
    return 0;
  }
  double mean = count > 0 ? (double)KP_PEEK(sampler->sum_ticks) / count
                          : (double)KP_PEEK(sampler->second_ticks);
  double estimate_ns = round(passed * mean * ns_per_tick);
  double margin_ns = margin_of(sampler, count, mean, passed) * ns_per_tick;
  metrics[KP_ESTIMATED_CALLS] += passed;
  metrics[KP_TOTAL_NS] += estimate_ns;
  metrics[KP_MARGIN_SQUARED] += margin_ns * margin_ns;
  metrics[KP_LAST_NS] =
      fmax(metrics[KP_LAST_NS], kp_ticks_to_run_ns(KP_PEEK(sampler->last_end_ticks), ns_per_tick));
  return estimate_ns - kp_ticks_to_ns(KP_PEEK(sampler->passed_ticks), ns_per_tick);
}
