// The ways in which the runs of a study differ.
#pragma once

#include "cli/compare/study.h"

// In the order in which they are tried as what a study varies.
typedef enum {
  KP_BY_RANKS,
  KP_BY_THREADS,
  KP_BY_LABEL,
  KP_BY_VARIABLE,
  KP_BY_COMMAND,
  KP_BY_DEVICE,
  KP_BY_RUN, // Only if it is asked for.
} kp_factor_kind;

typedef struct {
  kp_entry entry;
  kp_factor_kind kind;
  const char *name;    // As --by takes it.
  const char **values; // In words, by the run's index. Equal values are equal pointers.
  bool varies;
  enum {
    KP_IGNORED,
    KP_ON_AXIS,
    KP_MAKES_SERIES,
  } role;
} kp_factor;

static inline bool kp_factor_is_of_cores(const kp_factor *factor) {
  return factor->kind <= KP_BY_THREADS;
}

// Of kp_factor, in the order of their kinds.
kp_sequence kp_factors_of(kp_study *study);
