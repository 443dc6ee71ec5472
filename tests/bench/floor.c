// The least that a timing tool can cost: it reads the cycle counter twice, and declines fences.
#include "plugin/abi.h"
#include "plugin/host/clock.h"

static volatile uint64_t start_cycles, total_cycles;

void kokkosp_request_tool_settings(uint32_t setting_count, kp_tool_settings *settings) {
  (void)setting_count;
  settings->requires_global_fencing = false;
}

void kokkosp_begin_parallel_for(const char *label, uint32_t device_id, uint64_t *id) {
  (void)label, (void)device_id;
  *id = kp_clock_cycles();
}

void kokkosp_end_parallel_for(uint64_t id) {
  total_cycles = kp_clock_cycles() - id;
}

void kokkosp_push_profile_region(const char *label) {
  (void)label;
  start_cycles = kp_clock_cycles();
}

void kokkosp_pop_profile_region(void) {
  total_cycles = kp_clock_cycles() - start_cycles;
}
