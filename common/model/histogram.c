#include "common/model/histogram.h"

#include <math.h>

static bool make_room(kp_histogram *histogram, kp_arena *arena) {
  if (histogram->used < histogram->capacity) {
    return true;
  }
  uint32_t capacity = KP_MAX(histogram->capacity * 2, 1);
  kp_bin *bins = kp_arena_alloc(arena, capacity * sizeof *bins);
  if (!bins) {
    return false;
  }
  if (histogram->used) {
    memcpy(bins, histogram->bins, histogram->used * sizeof *bins);
  }
  histogram->bins = bins;
  histogram->capacity = capacity;
  return true;
}

void kp_histogram_add(kp_histogram *histogram, kp_arena *arena, uint64_t bucket, uint64_t count) {
  uint32_t at = histogram->used;
  while (at && histogram->bins[at - 1].bucket >= bucket) {
    at--;
  }
  bool present = at < histogram->used && histogram->bins[at].bucket == bucket;
  if (!present && make_room(histogram, arena)) {
    memmove(histogram->bins + at + 1, histogram->bins + at,
            (histogram->used++ - at) * sizeof(kp_bin));
    histogram->bins[at] = (kp_bin){bucket, 0};
  }
  if (histogram->used) {
    histogram->bins[KP_MIN(at, histogram->used - 1)].count += count;
  }
}

void kp_histogram_merge(kp_histogram *into, kp_arena *arena, const kp_histogram *from) {
  for (uint32_t i = 0; i < from->used; i++) {
    kp_histogram_add(into, arena, from->bins[i].bucket, from->bins[i].count);
  }
}

static double bucket_start_ns(uint64_t bucket) {
  return ldexp(1 + (double)(bucket % 8) / 8, (int)(bucket / 8));
}

double kp_histogram_quantile(const kp_histogram *histogram, double fraction) {
  uint64_t count = 0;
  for (uint32_t i = 0; i < histogram->used; i++) {
    count += histogram->bins[i].count;
  }
  // The small step down keeps 0.99 * 100 from rounding up to rank 100.
  double rank = ceil(fraction * (double)count - 1e-9);
  uint64_t seen = 0;
  for (uint32_t i = 0; i < histogram->used; i++) {
    seen += histogram->bins[i].count;
    if ((double)seen >= rank) {
      // The harmonic mean of the bounds has the least relative error at both.
      double start = bucket_start_ns(histogram->bins[i].bucket);
      double end = bucket_start_ns(histogram->bins[i].bucket + 1);
      return 2 * start * end / (start + end);
    }
  }
  return NAN;
}
