// The least that a timing tool can cost: it reads the cycle counter twice, and declines fences.
#include "plugin/abi.h"
#include "plugin/sys/clock.h"

// Each thread has its own, or two would contend for them.
static __attribute__((tls_model("initial-exec"))) _Thread_local volatile uint64_t start_cycles,
    total_cycles;

void kokkosp_request_tool_settings(uint32_t setting_count, kp_tool_settings *settings) {
  (void)setting_count;
  settings->requires_global_fencing = false;
}

#define TIMED(name)                                                                                \
  void kokkosp_begin_##name(const char *label, uint32_t device_id, uint64_t *id) {                 \
    (void)label, (void)device_id;                                                                  \
    *id = kp_clock_cycles();                                                                       \
  }                                                                                                \
  void kokkosp_end_##name(uint64_t id) {                                                           \
    total_cycles = kp_clock_cycles() - id;                                                         \
  }

TIMED(parallel_for)
TIMED(parallel_reduce)
TIMED(parallel_scan)

void kokkosp_push_profile_region(const char *label) {
  (void)label;
  start_cycles = kp_clock_cycles();
}

void kokkosp_pop_profile_region(void) {
  total_cycles = kp_clock_cycles() - start_cycles;
}
