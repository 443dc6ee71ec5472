// KP_START and KP_STOP: the part of the run in which times are measured.
#pragma once

#include "plugin/sys/clock.h"

// For an edge that has not come, or never will.
#define KP_NEVER ((uint64_t)INT64_MAX)

// On the process's clock. Each edge changes at most once after start-up.
typedef struct {
  bool is_set;
  uint64_t start_ticks, stop_ticks;
} kp_window_edges;

extern __attribute__((visibility("hidden"))) kp_window_edges kp_edges;

// Whether times are being measured now. Always, without the options. Safe in a signal handler.
bool kp_window_is_open(void);
