#include "common/model/metrics.h"
#include "tests/support/checks.h"

#include <math.h>
#include <stdlib.h>

enum {
  SAMPLES = 1000
};

static int rising(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

TEST(buckets_start_where_the_format_says) {
  assert_int_equal(kp_histogram_bucket(0), 0);
  for (uint64_t bucket = 1; bucket < KP_HISTOGRAM_BUCKETS; bucket++) {
    double start = ldexp(1 + (double)(bucket % 8) / 8, (int)(bucket / 8));
    assert_int_equal(kp_histogram_bucket(start), bucket);
    assert_int_equal(kp_histogram_bucket(nextafter(start, 0)), bucket - 1);
  }
  assert_int_equal(kp_histogram_bucket(1e30), KP_HISTOGRAM_BUCKETS - 1);
}

// Deals the samples out to a few parts, merges the parts, and derives.
static void merge_in_parts(const double *samples, uint64_t *seed, double *merged) {
  kp_arena *arena = fresh_arena();
  double parts[5][KP_METRIC_COUNT];
  kp_histogram histograms[KP_COUNT(parts)] = {0};
  for (size_t i = 0; i < KP_COUNT(parts); i++) {
    kp_metrics_clear(parts[i]);
  }
  for (size_t i = 0; i < SAMPLES; i++) {
    uint32_t part = random_below(seed, KP_COUNT(parts) - 1); // One part stays empty.
    double call[KP_METRIC_COUNT];
    kp_metrics_of_call(call, (double)i + 1, (double)i + 2, samples[i]);
    kp_metrics_merge(parts[part], call);
    kp_histogram_add(&histograms[part], arena, kp_histogram_bucket(samples[i]), 1);
  }
  kp_histogram histogram = {0};
  kp_metrics_clear(merged);
  for (size_t i = KP_COUNT(parts); i--;) {
    kp_metrics_merge(merged, parts[i]);
    kp_histogram_merge(&histogram, arena, &histograms[i]);
  }
  kp_metrics_derive(merged, &histogram);
}

TEST(merged_statistics_agree_with_the_samples) {
  for (uint64_t round = 1; round <= 200; round++) {
    uint64_t seed = round;
    double samples[SAMPLES];
    double sum = 0;
    uint32_t octaves = 1 + random_below(&seed, 30);
    for (size_t i = 0; i < SAMPLES; i++) {
      sum += samples[i] = floor(exp2(random_below(&seed, 1000 * octaves) / 1000.0));
    }
    double merged[KP_METRIC_COUNT];
    merge_in_parts(samples, &seed, merged);
    qsort(samples, SAMPLES, sizeof *samples, rising);
    double squares = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
      squares += pow(samples[i] - sum / SAMPLES, 2);
    }
    double stddev = sqrt(squares / SAMPLES);
    assert_exactly(merged[KP_CALLS], SAMPLES);
    assert_exactly(merged[KP_TOTAL_NS], sum);
    assert_exactly(merged[KP_MIN_NS], samples[0]);
    assert_exactly(merged[KP_MAX_NS], samples[SAMPLES - 1]);
    assert_exactly(merged[KP_FIRST_NS], 1);
    assert_exactly(merged[KP_LAST_NS], SAMPLES + 1);
    assert_between(merged[KP_STDDEV_NS], stddev * (1 - 1e-9), stddev * (1 + 1e-9));
    assert_between(merged[KP_P50_NS] / samples[499], 0.93, 1.07);
    assert_between(merged[KP_P99_NS] / samples[989], 0.93, 1.07);
  }
}

TEST(a_row_without_calls_has_no_statistics) {
  double metrics[KP_METRIC_COUNT];
  kp_metrics_clear(metrics);
  kp_metrics_derive(metrics, &(kp_histogram){0});
  assert_false(kp_metrics_have_time(metrics));
  assert_true(isnan(metrics[KP_MIN_NS]) && isnan(metrics[KP_MEAN_NS]) && isnan(metrics[KP_P50_NS]));
}

TEST(every_metric_is_described) {
  for (size_t i = 0; i < KP_SPREAD; i++) {
    const kp_metric_info *info = &kp_metrics[i];
    assert_non_null(info->key);
    assert_true(info->title || !(info->outputs & (KP_TO_REPORT | KP_TO_DIFF | KP_TO_PAGE)));
    // Or a merge of files would lose it.
    assert_true(info->merge == KP_KEEP || info->outputs & KP_TO_JSON);
    for (size_t k = i < KP_USAGE ? 0 : KP_USAGE; k < i; k++) {
      assert_string_not_equal(kp_metrics[k].key, info->key);
    }
  }
}

RUN_TESTS(T(every_metric_is_described), T(buckets_start_where_the_format_says),
          T(merged_statistics_agree_with_the_samples), T(a_row_without_calls_has_no_statistics))
