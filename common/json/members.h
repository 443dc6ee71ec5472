// What the writer and the reader of the profile's JSON share.
#pragma once

#include "common/model/metrics.h"

typedef struct {
  const char *key; // NULL ends the list.
  kp_metric metric;
} kp_metric_key;

// The figures of a timed row: those that every row has, and those of a row that allocated.
extern const kp_metric_key kp_timing_keys[], kp_allocation_keys[];
extern const char *const kp_usage_keys[KP_USAGE_COUNT];

// A spread in one unit. The mean and the standard deviation stand for its sum and its M2.
typedef struct {
  const char *min, *mean, *max, *stddev;
} kp_spread_keys;

extern const kp_spread_keys kp_spread_keys_ns, kp_spread_keys_bytes;
