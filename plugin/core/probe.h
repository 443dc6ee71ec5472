// What a call needs besides being timed. Any duty takes it off the hot path. They are decided once
// for each node.
#pragma once

#include "common/model/kind.h"

#include <stdint.h>

typedef enum {
  KP_DUTY_TRACE = 1 << 0,
  KP_DUTY_FENCE = 1 << 1,
  KP_DUTY_SNAPSHOT = 1 << 2,
  KP_DUTY_HIDE = 1 << 3,      // A fence that a tool caused: neither traced nor timed.
  KP_DUTY_FILTERED = 1 << 4,  // It has a frame only so that no fence is made inside it.
  KP_DUTY_SAMPLE = 1 << 5,    // Of a frame: the sampler has taken this call.
  KP_DUTY_RELAY = 1 << 6,     // For the next tool.
  KP_DUTY_ITS_FENCE = 1 << 7, // Also for the next tool, so sampling does not spare it.
  // Of frames only.
  KP_DUTY_PASSED_OVER = 1 << 8, // By the sampler.
  KP_DUTY_CHILDREN = 1 << 9,    // A kernel or copy that had children, which its end confirms.
  KP_DUTY_UNTIMED = 1 << 10,    // Counted only.
  KP_DUTY_STRADDLES = 1 << 11,  // It outlasts a call that it began in.
  KP_DUTY_CAREFUL = 1 << 12,    // Nothing in particular, but the hot path's assumptions fail.
  KP_ANY_FENCE = KP_DUTY_FENCE | KP_DUTY_ITS_FENCE,
} kp_duty;

// Once the options are final.
void kp_duties_start(void);
// `name` is the readable one.
uint32_t kp_duties_of(kp_kind kind, uint32_t device_id, const char *name);
// Those that regions, copies and sections have while they are fenced, and else 0.
uint32_t kp_duties_of_spans(void);
