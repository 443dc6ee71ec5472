#include "common/model/spread.h"

#include <string.h>

void kp_spread_of_rank(double *spread, double value, double rank) {
  spread[KP_SPREAD_RANKS] = 1;
  spread[KP_SPREAD_M2] = 0;
  spread[KP_SPREAD_SUM] = spread[KP_SPREAD_MIN] = spread[KP_SPREAD_MAX] = value;
  spread[KP_SPREAD_MIN_RANK] = spread[KP_SPREAD_MAX_RANK] = rank;
}

void kp_spread_merge(double *into, const double *from) {
  if (!(from[KP_SPREAD_RANKS] > 0)) {
    return;
  }
  if (!(into[KP_SPREAD_RANKS] > 0)) {
    memcpy(into, from, KP_SPREAD_COUNT * sizeof *into);
    return;
  }
  into[KP_SPREAD_M2] +=
      from[KP_SPREAD_M2] + kp_m2_between(into[KP_SPREAD_RANKS], into[KP_SPREAD_SUM],
                                         from[KP_SPREAD_RANKS], from[KP_SPREAD_SUM]);
  into[KP_SPREAD_RANKS] += from[KP_SPREAD_RANKS];
  into[KP_SPREAD_SUM] += from[KP_SPREAD_SUM];
  if (kp_outranks(-from[KP_SPREAD_MIN], from[KP_SPREAD_MIN_RANK], -into[KP_SPREAD_MIN],
                  into[KP_SPREAD_MIN_RANK])) {
    into[KP_SPREAD_MIN] = from[KP_SPREAD_MIN];
    into[KP_SPREAD_MIN_RANK] = from[KP_SPREAD_MIN_RANK];
  }
  if (kp_outranks(from[KP_SPREAD_MAX], from[KP_SPREAD_MAX_RANK], into[KP_SPREAD_MAX],
                  into[KP_SPREAD_MAX_RANK])) {
    into[KP_SPREAD_MAX] = from[KP_SPREAD_MAX];
    into[KP_SPREAD_MAX_RANK] = from[KP_SPREAD_MAX_RANK];
  }
}
