// The tool's own fences. Kokkos's global fencing is declined, so a kernel on an asynchronous
// device is timed between a fence before it and a fence after it.
#pragma once

#include "plugin/record/recorder.h"

void kp_fence_provide(void (*fence)(uint32_t device_id));

// Whether kernels on this device are fenced.
bool kp_fence_wanted(uint32_t device_id);
// Whether a fence of this name was caused by a tool, this one or another.
bool kp_fence_is_a_tools(const char *name);

// Fences for a kernel, unless a host kernel is running on any thread: that would deadlock.
// `ending` is the kernel's own frame once its body is over, and NULL before it starts.
void kp_fence_for(kp_recorder *recorder, const kp_node *kernel, const kp_frame *ending);

// Whether some asynchronous kernel has been timed without its fences.
bool kp_fence_gave_launch_times(void);
