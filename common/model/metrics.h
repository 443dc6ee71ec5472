// The figures of a timed row.
// NaN means "not measured". Doubles count nanoseconds exactly up to 104 days.
#pragma once

#include "common/model/histogram.h"
#include "common/model/operator.h"
#include "common/model/spread.h"

// Changes in the whole process, summed over the calls that were measured.
typedef enum {
  KP_USAGE_CALLS,
  KP_USAGE_WALL_NS,
  KP_USAGE_CPU_NS,
  KP_USAGE_VMEM_BYTES,
  KP_USAGE_RSS_BYTES,
  KP_USAGE_PSS_CALLS, // PSS and swap are dear, so they may cover fewer of the calls.
  KP_USAGE_PSS_BYTES,
  KP_USAGE_SWAP_BYTES,
  KP_USAGE_COUNT,
} kp_usage_field;

typedef enum {
  KP_CALLS,
  KP_TIMED_CALLS, // Calls that have a duration: one that never ended has none.
  KP_TOTAL_NS,
  KP_SELF_NS,
  KP_SUM_NS,          // Unlike the total, it also counts calls nested in a call of the same row.
  KP_M2,              // Sum of squared deviations from the mean, in ns^2.
  KP_ESTIMATED_CALLS, // Calls that sampling passed over. The total has an estimate for them.
  KP_MARGIN_SQUARED,  // Of the total's 95% interval, in ns^2.
  KP_ALLOCATIONS,     // Inside the row, at any depth.
  KP_ALLOCATED_BYTES,
  KP_PEAK_BYTES, // The highest level, of all spaces together, that one of those reached.
  KP_MIN_NS,
  KP_MAX_NS,
  KP_FIRST_NS,
  KP_LAST_NS,
  KP_USAGE,                              // The first of the kp_usage_field columns.
  KP_SPREAD = KP_USAGE + KP_USAGE_COUNT, // The first column of the total's spread over ranks.
  // Derived from the above by kp_metrics_derive, and never merged.
  KP_MEAN_NS = KP_SPREAD + KP_SPREAD_COUNT,
  KP_STDDEV_NS,
  KP_P50_NS,
  KP_P99_NS,
  KP_METRIC_COUNT,
  KP_FIRST_DERIVED = KP_MEAN_NS,
} kp_metric;

// Makes `metrics` the figures of a row without calls.
void kp_metrics_clear(double *metrics);
// Makes `metrics` the figures of one call.
void kp_metrics_of_call(double *metrics, double start_ns, double end_ns, double duration_ns);
// The one merge: each column has its own operator.
void kp_metrics_merge(double *into, const double *from);
void kp_metrics_derive(double *metrics, const kp_histogram *histogram);

// False if none of the calls ended, so that the times are unknown rather than zero.
static inline bool kp_metrics_have_time(const double *metrics) {
  return metrics[KP_TIMED_CALLS] > 0 || metrics[KP_TOTAL_NS] > 0;
}

// Whether sampling has made the total an estimate, and half the width of its 95% interval.
static inline bool kp_metrics_are_estimated(const double *metrics) {
  return metrics[KP_ESTIMATED_CALLS] > 0;
}

static inline double kp_metrics_margin_ns(const double *metrics) {
  return sqrt(metrics[KP_MARGIN_SQUARED]);
}

// NaN if it is not known.
static inline double kp_metrics_total_ns(const double *metrics) {
  return kp_metrics_have_time(metrics) ? metrics[KP_TOTAL_NS] : NAN;
}

// What puts rows in order, and decides which a table leaves out: the total on the slowest rank.
static inline double kp_metrics_weight(const double *metrics) {
  const double *spread = metrics + KP_SPREAD;
  return spread[KP_SPREAD_RANKS] > 1 ? spread[KP_SPREAD_MAX] : metrics[KP_TOTAL_NS];
}
