// KP_INTERVAL=auto: when a callback saves the profile. docs/safety.md has the schedule.
#pragma once

#include "plugin/core/recorder.h"

// With this many bytes allocated, a tick is due whatever the time.
extern uint64_t kp_autosave_level_bytes;

void kp_autosave_start(void);
// Saves if that is due. Returns when this thread should next call. The caller stops its clock.
uint64_t kp_autosave_tick(const kp_recorder *recorder, uint64_t now);
