// KP_FILTER: kernels whose names do not match are left out, for every other probe too.
#include "plugin/options/filter.h"
#include "plugin/core/probe.h"
#include "plugin/options/options.h"

static kp_filter filter;

static bool start(unsigned index) {
  (void)index;
  kp_filter_set(&filter, kp_options.filter);
  return filter.is_set;
}

static kp_interest wants(const kp_node *node) {
  bool fails = kp_kind_is_kernel(kp_node_kind(node)) && !kp_filter_passes(&filter, node->name);
  return fails ? KP_LEAVE_OUT : KP_NOT_WANTED;
}

const kp_probe kp_filter_probe = {.start = start, .wants = wants};
