// Events on their way to the next tool, which knows kernels and sections by ids of its own.
#pragma once

#include "plugin/core/probe.h"
#include "plugin/probes/chain/next_tool.h"

// The begin or the end of a kernel, a fence or a region. The probe passes it on at the moment
// that keeps each tool's work out of the other's times; failing that, the callback does.
typedef struct kp_relay {
  kp_kind kind;
  bool is_end;
  bool is_settled, was_passed_on;
  const char *label;
  uint32_t device_id;
  uint64_t id;                    // The next tool's.
  struct kp_translation *pairing; // Of a begin.
} kp_relay;

kp_relay kp_relay_of_begin(kp_kind kind, const char *label, uint32_t device_id);
// Passes it on unless it is settled. `id` holds this tool's id, and gets the one for the caller.
void kp_relay_finish_begin(const kp_recorder *recorder, kp_relay *relay, uint64_t *id);
// `id` holds the caller's id, and gets this tool's.
kp_relay kp_relay_of_end(kp_kind kind, uint64_t *id);
// Unless it is settled or NULL. `recorder` may be NULL, here and below.
void kp_relay_pass_on(const kp_recorder *recorder, kp_relay *relay);

void kp_relay_create_section(const kp_recorder *recorder, const char *label, uint32_t id);
// `callback` is the next tool's, and may be NULL.
void kp_relay_section(const kp_recorder *recorder, void (*callback)(uint32_t), uint32_t id,
                      bool is_last);

// In a child process, where the lock's holder may be gone.
void kp_relay_after_fork(void);

// Calls the next tool's callback with these arguments, in brackets, if it has one. Its time, but
// not its wait for the device, is kept out of the open calls, and its own events are not recorded.
#define KP_RELAY(recorder, callback, arguments)                                                    \
  do {                                                                                             \
    if (KP_UNLIKELY(callback)) {                                                                   \
      kp_pause pause = kp_probe_pause(recorder, kp_clock_ticks(), true);                           \
      (callback) arguments; /* NOLINT(bugprone-macro-parentheses) */                               \
      kp_recorder_resume(pause);                                                                   \
    }                                                                                              \
  } while (0)
