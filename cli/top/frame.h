// One screenful of kp top.
#pragma once

#include "cli/top/watch.h"
#include "common/base/out.h"

// What a frame shows. It lasts until the watch has news.
typedef struct {
  const kp_watch *watch;
  kp_chain kernels;
  double recent_wall_ns; // Between the last two profiles, summed over ranks. NaN with only one.
  bool by_total;         // Rather than by recent time.
  bool live;             // So that the keys are worth naming.
  size_t name_columns;   // That the names were shortened to, or 0.
} kp_frame;

// Call this whenever the watch has news.
void kp_frame_refresh(kp_frame *frame);

// Shows as many kernels as leave it within `lines`. `out` must have a page.
void kp_frame_write(kp_out *out, kp_frame *frame, size_t lines);
