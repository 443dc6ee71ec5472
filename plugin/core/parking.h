// A recorder's open calls, when they do not simply nest.
//
// A call that is still open when the one around it ends is parked: taken off the stack, so that
// later calls are not its children, but remembered. Parking a call that turns out to be alive
// costs it nothing but those children, so no guess here can falsify a kernel's own time.
#pragma once

#include "plugin/core/recorder.h"

// Whether one more frame of this kind fits, growing the stack if need be.
bool kp_stack_make_room(kp_recorder *recorder, kp_kind kind);

// Takes the frame at `depth` off the stack; those above it move down.
kp_frame kp_stack_remove(kp_recorder *recorder, uint32_t depth);

// Parks every call above `depth` but the regions, which their own pops will close.
void kp_stack_park_above(kp_recorder *recorder, uint32_t depth, kp_fate fate, uint64_t thread_now);
// When a region ends: the parked calls that began since its start are dead.
void kp_stack_bury_since(kp_recorder *recorder, uint64_t start_ticks);
// Takes back the newest parked call with this id, if there is one.
bool kp_stack_unpark(kp_recorder *recorder, uint64_t id, kp_parked *parked);

// Before a kernel or a copy begins inside others: parks those that an exception has left behind.
// `id_address` is where the new kernel's caller keeps its id, and 0 for a copy.
void kp_stack_retire_dead(kp_recorder *recorder, uintptr_t id_address);

// The words for a call that never ended.
#define KP_NEVER_ENDED_FORMAT                                                                      \
  "%s \"%s\" began and never ended, as after an exception. The call is counted without a time."

static inline const char *kp_noun_of(kp_kind kind) {
  return kp_kind_is_kernel(kind) ? "kernel" : kp_kind_name(kind);
}
