#include "plugin/record/device.h"

enum {
  SERIAL = 0,
  OPENMP = 1,
  HPX = 5,
  THREADS = 6,
};

static uint32_t type_of(uint32_t device_id) {
  return device_id >> 24;
}

bool kp_device_is_asynchronous(uint32_t device_id) {
  uint32_t type = type_of(device_id);
  return type != SERIAL && type != OPENMP && type != THREADS;
}

bool kp_device_runs_on_host(uint32_t device_id) {
  return !kp_device_is_asynchronous(device_id) || type_of(device_id) == HPX;
}

bool kp_device_is_openmp(uint32_t device_id) {
  return type_of(device_id) == OPENMP;
}

void kp_device_write_name(kp_out *out, uint32_t device_id) {
  static const char *const names[] = {"Serial", "OpenMP",  "Cuda", "HIP",     "OpenMPTarget",
                                      "HPX",    "Threads", "SYCL", "OpenACC", "NextSilicon"};
  uint32_t type = type_of(device_id);
  if (type < KP_COUNT(names)) {
    kp_out_text(out, names[type]);
  } else {
    kp_out_format(out, "Device%u", type);
  }
  if (!kp_device_runs_on_host(device_id)) {
    kp_out_format(out, ":%u", device_id >> 17 & 0x7f);
  }
}
