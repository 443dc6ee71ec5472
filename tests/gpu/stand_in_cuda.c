#include "tests/gpu/stand_in_cuda.h"

#include <pthread.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t free_at_ns[4 * 4];

uint64_t driver_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static void launch(gpu_work *work, size_t count) {
  pthread_mutex_lock(&lock);
  uint64_t now = driver_now_ns();
  for (gpu_work *one = work; one < work + count; one++) {
    uint64_t *free_at = &free_at_ns[one->device * 4 + one->stream];
    one->start_ns = *free_at > now ? *free_at : now;
    *free_at = one->start_ns + one->ns;
  }
  pthread_mutex_unlock(&lock);
  if (driver.trace) {
    driver.trace(work, count);
  }
}

static uint64_t backlog_ns(void) {
  pthread_mutex_lock(&lock);
  uint64_t now = driver_now_ns();
  uint64_t last = now;
  for (size_t i = 0; i < sizeof free_at_ns / sizeof *free_at_ns; i++) {
    last = free_at_ns[i] > last ? free_at_ns[i] : last;
  }
  pthread_mutex_unlock(&lock);
  return last - now;
}

stand_in_driver driver = {.cupti_version = 22, .launch = launch, .backlog_ns = backlog_ns};

enum {
  NOT_INITIALIZED = 3,
  INVALID_CONTEXT = 201,
};

int cuDriverGetVersion(int *version), cuDeviceGetCount(int *count), cuCtxGetDevice(int *device);
int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes);
int hipGetDevice(int *device), hipMemGetInfo(size_t *free_bytes, size_t *total_bytes);

int cuDriverGetVersion(int *version) {
  *version = 98000; // So that no real CUPTI on this machine is a better match.
  return 0;
}

int cuDeviceGetCount(int *count) {
  *count = 4;
  return driver.is_not_started ? NOT_INITIALIZED : 0;
}

int cuCtxGetDevice(int *device) {
  *device = 0;
  return driver.has_no_context ? INVALID_CONTEXT : 0;
}

int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes) {
  driver.memory_readings++;
  *free_bytes = GPU_TOTAL_BYTES - driver.used_bytes;
  *total_bytes = GPU_TOTAL_BYTES;
  return driver.has_no_context ? INVALID_CONTEXT : 0;
}

int hipGetDevice(int *device) {
  *device = 2;
  return 0;
}

int hipMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
  return cuMemGetInfo_v2(free_bytes, total_bytes);
}
