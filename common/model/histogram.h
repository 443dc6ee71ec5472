// Durations in logarithmic buckets, eight to each doubling. Bucket b starts at
// 2^(b / 8) * (1 + (b % 8) / 8) nanoseconds; bucket 0 also takes everything below 1 ns.
#pragma once

#include "common/base/arena.h"

enum {
  KP_HISTOGRAM_BUCKETS = 8 * 64
};

typedef struct {
  uint64_t bucket;
  uint64_t count;
} kp_bin;

// Only the buckets in use, in rising order. Zeroed, it is empty.
typedef struct {
  kp_bin *bins;
  uint32_t used;
  uint32_t capacity;
} kp_histogram;

// The bucket is the double's exponent and top three fraction bits. Negative below 1 ns.
KP_INLINE int64_t kp_histogram_unclamped_bucket(double ns) {
  int64_t bits;
  memcpy(&bits, &ns, sizeof bits);
  return (bits >> 49) - INT64_C(1023) * 8;
}

static inline uint64_t kp_histogram_bucket(double ns) {
  int64_t bucket = kp_histogram_unclamped_bucket(ns);
  return bucket < 0 ? 0 : (uint64_t)KP_MIN(bucket, KP_HISTOGRAM_BUCKETS - 1);
}

// Without memory the count goes to a neighbouring bucket, or is lost if there is none.
void kp_histogram_add(kp_histogram *histogram, kp_arena *arena, uint64_t bucket, uint64_t count);
void kp_histogram_merge(kp_histogram *into, kp_arena *arena, const kp_histogram *from);

// The nearest-rank quantile, within 6% of the true one. NaN when empty.
double kp_histogram_quantile(const kp_histogram *histogram, double fraction);
