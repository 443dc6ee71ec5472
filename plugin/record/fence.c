#include "plugin/record/fence.h"

#include "common/base/escape.h"
#include "plugin/host/warnings.h"
#include "plugin/record/device.h"
#include "plugin/record/threads.h"

#include <errno.h>

static void (*kokkos_fence)(uint32_t device_id);
static bool launch_times;

void kp_fence_provide(void (*fence)(uint32_t device_id)) {
  KP_POKE(kokkos_fence, fence);
}

bool kp_fence_wanted(uint32_t device_id) {
  bool asynchronous = kp_device_is_asynchronous(device_id);
  if (kp_options.fence == KP_FENCE_NEVER && asynchronous) {
    KP_POKE(launch_times, true);
  }
  return kp_options.fence == KP_FENCE_ALWAYS || (kp_options.fence == KP_FENCE_AUTO && asynchronous);
}

bool kp_fence_is_a_tools(const char *name) {
  return kp_ends_with(name, "Tool Requested Fence") ||
         kp_ends_with(name, "Kokkos Profile Tool Fence");
}

static bool host_kernel_may_run(const kp_frame *except) {
  for (const kp_recorder *other = kp_threads_first(); other; other = KP_PEEK(other->next)) {
    if (KP_PEEK(other->parked_host_kernels)) {
      return true;
    }
  }
  // One that another thread is only just starting may be missed, but the fence merely waits for it.
  return kp_threads_open_host_kernel(except);
}

void kp_fence_for(kp_recorder *recorder, const kp_node *kernel, const kp_frame *ending) {
  void (*fence)(uint32_t) = KP_PEEK(kokkos_fence);
  if (fence && !host_kernel_may_run(ending)) {
    int saved_errno = errno;
    recorder->fencing = true;
    fence(kp_node_device(kernel));
    recorder->fencing = false;
    errno = saved_errno;
  } else if (ending && kp_device_is_asynchronous(kp_node_device(kernel))) {
    KP_POKE(launch_times, true);
    kp_warn(KP_WARN_UNFENCED,
            "kernel \"%s\" could not be fenced, so its time may be launch time: %s",
            kp_excerpt_of(kernel->name).text,
            fence ? "a host kernel had not ended, and a fence inside one deadlocks."
                  : "whatever loaded this tool gave it no programming interface.");
  }
}

bool kp_fence_gave_launch_times(void) {
  return KP_PEEK(launch_times);
}
