#include "plugin/core/window.h"

kp_window_edges kp_edges = {.stop_ticks = KP_NEVER};

bool kp_window_is_open(void) {
  if (!KP_PEEK(kp_edges.is_set)) {
    return true;
  }
  uint64_t now = kp_clock_ticks();
  return now >= KP_PEEK(kp_edges.start_ticks) && now < KP_PEEK(kp_edges.stop_ticks);
}
