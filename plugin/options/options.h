// The user's settings, from KP_* variables and from Kokkos's tool arguments.
// They change only between init and the first event, so everything later may read them freely.
#pragma once

#include "plugin/options/pattern.h"

typedef enum {
  KP_LOG_KERNELS = 1 << 0,
  KP_LOG_REGIONS = 1 << 1,
  KP_LOG_SECTIONS = 1 << 2,
  KP_LOG_COPIES = 1 << 3,
  KP_LOG_MEMORY = 1 << 4,
  KP_LOG_FENCES = 1 << 5,
  KP_LOG_DUALVIEWS = 1 << 6,
  KP_LOG_MARKS = 1 << 7,
  KP_LOG_ALL = 1 << 8,
} kp_log_event;

enum {
  KP_SNAPSHOT_AUTO = 1 << 0,
  KP_SNAPSHOT_OFF = 1 << 1,
  KP_SNAPSHOT_CPU = 1 << 2,
  KP_SNAPSHOT_RSS = 1 << 3,
  KP_SNAPSHOT_PSS = 1 << 4,
};

// Each enum is in the order of its option's keywords.
enum {
  KP_FORMAT_CLASSIC,
  KP_FORMAT_TIMED,
  KP_FORMAT_STABLE,
};

enum {
  KP_FENCE_AUTO,
  KP_FENCE_ALWAYS,
  KP_FENCE_NEVER,
};

enum {
  KP_SIGNALS_OFF,
  KP_SIGNALS_ON,
  KP_SIGNALS_CRASHES,
  KP_SIGNALS_ALL,
};

enum {
  KP_CLOCK_AUTO,
  KP_CLOCK_MONOTONIC,
};

#define KP_INTERVAL_AUTO (-1.0)

typedef struct {
  kp_pattern output;
  const char *label;      // NULL without one.
  kp_pattern log;         // Its text may also be "stderr" or "off".
  const char *log_filter; // NULL without one.
  const char *log_ranks;
  unsigned log_events;
  unsigned log_format;
  unsigned snapshot; // Either one of AUTO and OFF, or a set of the others.
  unsigned stacks;
  unsigned fence;
  uint64_t sample, sample_seed;
  const char *filter; // NULL without one.
  unsigned timeline;
  unsigned clock;
  unsigned signals;
  unsigned mpi;
  double interval_seconds; // 0 for off, or KP_INTERVAL_AUTO.
  size_t max_memory_bytes;
} kp_settings;

extern kp_settings kp_options;

// Sets the defaults, then what the environment gives.
void kp_options_read_environment(void);
// `argv` may or may not start with the program. With `too_late`, they only earn a warning.
void kp_options_read_arguments(int argc, char **argv, bool too_late);
// From now on an unknown argument gets no warning, since another tool may take it.
void kp_options_share_arguments(void);
// Reads KOKKOS_TOOLS_ARGS if Kokkos has passed no arguments: version 3 ignores that variable.
void kp_options_finish(void);

void kp_options_write_help(kp_out *out);

// Whether KP_FENCE asks for fences around a call that does or does not involve an asynchronous
// device.
static inline bool kp_options_want_fence(bool on_device) {
  return kp_options.fence == KP_FENCE_ALWAYS || (kp_options.fence == KP_FENCE_AUTO && on_device);
}
