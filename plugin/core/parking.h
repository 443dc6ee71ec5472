// Calls that do not end in their turn.
//
// A call that is still open when the one around it ends is parked: taken off the frames, so that
// later calls are not its children, but remembered. Parking a call that turns out to be alive
// costs it nothing but those children, so no guess here can falsify a kernel's own time.
#pragma once

#include "plugin/core/frames.h"

// Parks every call above `depth` but the regions, which their own pops will close.
void kp_parking_park_above(kp_recorder *recorder, uint32_t depth, kp_fate fate,
                           uint64_t thread_now);
// Before a kernel or a copy begins inside others: parks those that an exception has left behind.
// `id_address` is where the new kernel's caller keeps its id, and 0 for a copy.
void kp_parking_park_dead(kp_recorder *recorder, uintptr_t id_address);
// When a region ends: the parked calls that began since its start are dead.
void kp_parking_declare_dead_since(kp_recorder *recorder, uint64_t start_ticks);
// Takes back the newest parked call with this id, if there is one.
bool kp_parking_take(kp_recorder *recorder, uint64_t id, kp_parked *parked);

// The kernel time so far, were every open kernel to end now.
uint64_t kp_parking_kernel_ticks(const kp_recorder *recorder, uint64_t thread_now);
// These put right the self times around a call that overlapped others, as it ends in `holder`.
void kp_parking_settle_orphan(const kp_recorder *recorder, const kp_frame *ended,
                              const kp_frame *holder, uint64_t thread_now);
// Once it is counted. The calls that go on are those above `holder`, and the parked ones.
void kp_parking_tell_survivors(kp_recorder *recorder, kp_frame *holder, const kp_frame *ended,
                               uint64_t thread_now);
// `covered_ticks` is what kp_parking_kernel_ticks gave before it was counted.
void kp_parking_settle_parked(kp_recorder *recorder, const kp_parked *ended, uint64_t covered_ticks,
                              uint64_t thread_now);

// The words for a call that never ended.
#define KP_NEVER_ENDED_FORMAT                                                                      \
  "%s \"%s\" began and never ended, as after an exception. The call is counted without a time."

static inline const char *kp_noun_of(kp_kind kind) {
  return kp_kind_is_kernel(kind) ? "kernel" : kp_kind_name(kind);
}
