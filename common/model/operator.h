// How two figures become one. NaN, for "not measured", gives way to any number.
#pragma once

#include <math.h>

typedef enum {
  KP_ADD,
  KP_LEAST,
  KP_GREATEST,
  KP_KEEP, // The first stays.
} kp_operator;

static inline double kp_operator_apply(kp_operator merge, double a, double b) {
  if (isnan(a) || isnan(b)) {
    return isnan(a) ? b : a;
  }
  switch (merge) {
  case KP_ADD:
    return a + b;
  case KP_LEAST:
    return a < b ? a : b;
  case KP_GREATEST:
    return a > b ? a : b;
  default:
    return a;
  }
}
