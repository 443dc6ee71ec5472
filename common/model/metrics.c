#include "common/model/metrics.h"

#include <math.h>

static const kp_operator operators[KP_SPREAD] = {
    [KP_PEAK_BYTES] = KP_GREATEST, [KP_MIN_NS] = KP_LEAST,     [KP_MAX_NS] = KP_GREATEST,
    [KP_FIRST_NS] = KP_LEAST,      [KP_LAST_NS] = KP_GREATEST,
};

void kp_metrics_clear(double *metrics) {
  for (size_t i = 0; i < KP_METRIC_COUNT; i++) {
    metrics[i] = i <= KP_ALLOCATED_BYTES ? 0 : NAN;
  }
}

void kp_metrics_of_call(double *metrics, double start_ns, double end_ns, double duration_ns) {
  kp_metrics_clear(metrics);
  metrics[KP_CALLS] = metrics[KP_TIMED_CALLS] = 1;
  metrics[KP_TOTAL_NS] = metrics[KP_SUM_NS] = duration_ns;
  metrics[KP_MIN_NS] = metrics[KP_MAX_NS] = duration_ns;
  metrics[KP_FIRST_NS] = start_ns;
  metrics[KP_LAST_NS] = end_ns;
}

void kp_metrics_merge(double *into, const double *from) {
  double n = into[KP_TIMED_CALLS];
  double m = from[KP_TIMED_CALLS];
  if (n > 0 && m > 0) {
    into[KP_M2] += kp_m2_between(n, into[KP_SUM_NS], m, from[KP_SUM_NS]);
  }
  for (size_t i = 0; i < KP_SPREAD; i++) {
    into[i] = kp_operator_apply(operators[i], into[i], from[i]);
  }
  kp_spread_merge(into + KP_SPREAD, from + KP_SPREAD);
}

static double quantile_ns(const double *metrics, const kp_histogram *histogram, double fraction) {
  double ns = round(kp_histogram_quantile(histogram, fraction));
  return isnan(ns) ? NAN : fmin(fmax(ns, metrics[KP_MIN_NS]), metrics[KP_MAX_NS]);
}

void kp_metrics_derive(double *metrics, const kp_histogram *histogram) {
  double n = metrics[KP_TIMED_CALLS];
  if (n > 0) {
    // A sample's own mean gives a slow first launch too much weight.
    metrics[KP_MEAN_NS] = kp_metrics_are_estimated(metrics)
                              ? metrics[KP_TOTAL_NS] / (n + metrics[KP_ESTIMATED_CALLS])
                              : metrics[KP_SUM_NS] / n;
    metrics[KP_STDDEV_NS] = sqrt(fmax(metrics[KP_M2], 0) / n);
    metrics[KP_P50_NS] = quantile_ns(metrics, histogram, 0.5);
    metrics[KP_P99_NS] = quantile_ns(metrics, histogram, 0.99);
  }
}
