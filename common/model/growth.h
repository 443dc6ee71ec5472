// Memory over a run, and whether it grows steadily.
#pragma once

#include "common/model/names.h"

typedef struct {
  double step; // The iteration, or the time in seconds.
  double time_ns;
  double tracked_bytes;
  double rss_bytes; // NaN if it was not read.
} kp_memory_point;

typedef struct {
  kp_memory_point *points;
  size_t count;
} kp_series;

// NaN when there were too few points.
typedef struct {
  double bytes_per_step;
  double r_squared;
  bool steady; // It fits well, is large enough to matter, and has not levelled off.
} kp_fit;

typedef struct {
  kp_entry entry;
  struct {
    const kp_name *space, *label;
  } key;
  double from_bytes, to_bytes;
} kp_grower;

typedef struct {
  const kp_name *loop; // The region whose calls are the steps; NULL if they are seconds.
  double points;       // That were fitted.
  double rank;         // Whose growth this is.
  double start_ns, end_ns;
  kp_fit tracked, rss;
  kp_list labels; // Of kp_grower.
} kp_growth;

// Fits lines to the series after its warm-up. `loop` is as in kp_growth. RSS must grow by more
// than `own_bytes`, the tool's own, to count.
void kp_growth_fit(kp_growth *growth, kp_series series, const kp_name *loop, double own_bytes);
