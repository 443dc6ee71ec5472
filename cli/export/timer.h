// A profile as kokkos-tools' kernel timer sees a run: one entry for each name.
#pragma once

#include "common/model/profile.h"

typedef struct {
  kp_entry entry;
  struct {
    const kp_name *name;
  } key;
  kp_kind kind;                    // Of the heaviest row with this name.
  double metrics[KP_METRIC_COUNT]; // Not the derived ones. A time that is not known is 0.
} kp_timer_entry;

// In a merged profile every time is a sum over the ranks.
typedef struct {
  kp_list kernels, regions; // Of kp_timer_entry, longest first.
  double wall_ns, kernel_ns, outside_ns, launches;
  bool is_estimated; // Whether sampling has made kernel_ns and outside_ns estimates.
} kp_timer_view;

// Lives in the profile's arena.
kp_timer_view kp_timer_view_of(const kp_profile *profile);

static inline double kp_timer_ns_per_call(const kp_timer_entry *entry) {
  return entry->metrics[KP_TOTAL_NS] / fmax(entry->metrics[KP_CALLS], 1);
}

static inline double kp_timer_percent(double part_ns, double whole_ns) {
  return whole_ns >= 1 ? 100 * part_ns / whole_ns : 0;
}
