// A recorder's open calls, innermost on top.
#pragma once

#include "plugin/core/recorder.h"

void kp_recorder_init(kp_recorder *recorder, uint64_t number);

// Whether one more frame of this kind fits, growing the array if need be.
bool kp_frames_make_room(kp_recorder *recorder, kp_kind kind);
// Copies all but the depth, while another thread may be reading.
void kp_frame_move(kp_frame *to, const kp_frame *from);
// Makes `top` the top. The caller has taken what was above it out of the counts of open calls.
void kp_frames_cut(kp_recorder *recorder, kp_frame *top);

KP_INLINE void kp_frames_uncount(kp_recorder *recorder, const kp_frame *frame) {
  bool is_kernel = kp_kind_is_kernel(kp_node_kind(frame->node));
  KP_ASSERT(recorder->open_kernels >= is_kernel);
  KP_ASSERT(recorder->open_unusual >= (frame->id == KP_COPY_ID));
  recorder->open_kernels -= is_kernel;
  recorder->open_unusual -= frame->id == KP_COPY_ID;
}

// Those above it move down.
kp_frame kp_frames_remove(kp_recorder *recorder, kp_frame *frame);
