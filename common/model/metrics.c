#include "common/model/metrics.h"

#include "common/base/hash.h"

#include <math.h>

typedef enum {
  ADD,
  LEAST,
  GREATEST,
} merge_operator;

static const merge_operator operators[KP_FIRST_DERIVED] = {
    [KP_PEAK_BYTES] = GREATEST, [KP_MIN_NS] = LEAST,     [KP_MAX_NS] = GREATEST,
    [KP_FIRST_NS] = LEAST,      [KP_LAST_NS] = GREATEST,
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

static double apply(merge_operator merge, double a, double b) {
  if (isnan(a) || isnan(b)) {
    return isnan(a) ? b : a;
  }
  if (merge == ADD) {
    return a + b;
  }
  return merge == LEAST ? KP_MIN(a, b) : KP_MAX(a, b);
}

void kp_metrics_merge(double *into, const double *from) {
  double n = into[KP_TIMED_CALLS];
  double m = from[KP_TIMED_CALLS];
  if (n > 0 && m > 0) {
    double between_means = from[KP_SUM_NS] / m - into[KP_SUM_NS] / n;
    into[KP_M2] += between_means * between_means * n * m / (n + m);
  }
  for (size_t i = 0; i < KP_FIRST_DERIVED; i++) {
    into[i] = apply(operators[i], into[i], from[i]);
  }
}

static double quantile_ns(const double *metrics, const kp_histogram *histogram, double fraction) {
  double ns = round(kp_histogram_quantile(histogram, fraction));
  return isnan(ns) ? NAN : fmin(fmax(ns, metrics[KP_MIN_NS]), metrics[KP_MAX_NS]);
}

void kp_metrics_derive(double *metrics, const kp_histogram *histogram) {
  double n = metrics[KP_TIMED_CALLS];
  if (n > 0) {
    metrics[KP_MEAN_NS] = metrics[KP_SUM_NS] / n;
    metrics[KP_STDDEV_NS] = sqrt(fmax(metrics[KP_M2], 0) / n);
    metrics[KP_P50_NS] = quantile_ns(metrics, histogram, 0.5);
    metrics[KP_P99_NS] = quantile_ns(metrics, histogram, 0.99);
  }
}

bool kp_packed_create(kp_packed *packed, kp_arena *arena, size_t capacity_rows) {
  size_t slots = KP_PACKED_HEADER + capacity_rows * KP_METRIC_COUNT;
  packed->slots = kp_arena_alloc(arena, slots * sizeof(double));
  if (!packed->slots) {
    return false;
  }
  packed->capacity_rows = capacity_rows;
  packed->slots[KP_PACKED_FIRST_METRIC] = KP_CALLS;
  packed->slots[KP_PACKED_END_METRIC] = KP_METRIC_COUNT;
  return true;
}

double *kp_packed_add_row(kp_packed *packed, uint64_t key_hash) {
  double *header = packed->slots;
  if (!header || header[KP_PACKED_ROWS] >= (double)packed->capacity_rows) {
    return NULL;
  }
  double *metrics = header + KP_PACKED_HEADER + (size_t)header[KP_PACKED_ROWS] * KP_METRIC_COUNT;
  header[KP_PACKED_ROWS]++;
  // 53 bits, so that a double holds the hash exactly.
  header[KP_PACKED_ROW_HASH] =
      (double)(kp_hash_mix((uint64_t)header[KP_PACKED_ROW_HASH], key_hash) >> 11);
  kp_metrics_clear(metrics);
  return metrics;
}
