#include "plugin/core/probe.h"

#include "plugin/core/device.h"
#include "plugin/core/fence.h"
#include "plugin/options/filter.h"
#include "plugin/probes/chain/next_tool.h"

static kp_filter kernel_filter;

void kp_duties_start(void) {
  kp_filter_set(&kernel_filter, kp_options.filter);
}

static uint32_t sampling(void) {
  return kp_options.sample > 1 ? KP_DUTY_SAMPLE : 0;
}

// Without fences they cost too little for sampling to save anything.
uint32_t kp_duties_of_spans(void) {
  return kp_fence_wanted_for_spans() ? KP_DUTY_FENCE | sampling() : 0;
}

uint32_t kp_duties_of(kp_kind kind, uint32_t device_id, const char *name) {
  uint32_t duties = kp_next_tool_wants_fences_for(kind) ? KP_DUTY_ITS_FENCE : 0;
  if (kp_kind_is_kernel(kind)) {
    kp_fence_note_device(device_id);
    if (!kp_filter_passes(&kernel_filter, name)) {
      return KP_DUTY_FILTERED;
    }
    kp_device_note(device_id);
    duties |= sampling() | (kp_fence_wanted(device_id) ? KP_DUTY_FENCE : 0);
  } else if (kind != KP_FENCE) {
    duties |= kp_duties_of_spans();
  } else if (kp_fence_is_a_tools(name)) {
    return KP_DUTY_HIDE;
  }
  if (kind == KP_COPY) {
    duties |= KP_DUTY_CAREFUL; // It has two labels to match, and is traced on its own terms.
  } else if (kp_trace_wants(kp_trace_event_of(kind), name)) {
    duties |= KP_DUTY_TRACE;
  }
  return duties | (kp_next_tool.is_loaded ? KP_DUTY_RELAY : 0);
}
