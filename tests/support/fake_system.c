#include "tests/support/fake_system.h"

#include <dlfcn.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

fake_system fake;

static uint64_t now_ns = UINT64_C(5000000000);

static int (*real_clock_gettime)(clockid_t, struct timespec *);
static ssize_t (*real_write)(int, const void *, size_t);

static void find_real(void *function, const char *name) {
  void *address = dlsym(RTLD_NEXT, name);
  memcpy(function, &address, sizeof address);
}

__attribute__((constructor)) static void find_real_functions(void) {
  find_real(&real_clock_gettime, "clock_gettime");
  find_real(&real_write, "write");
}

void advance(uint64_t ns) {
  __atomic_fetch_add(&now_ns, ns, __ATOMIC_RELAXED);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names.
int clock_gettime(clockid_t clock, struct timespec *time) {
  if (!fake.clock || clock != CLOCK_MONOTONIC) {
    return real_clock_gettime(clock, time);
  }
  uint64_t ns = __atomic_load_n(&now_ns, __ATOMIC_RELAXED);
  *time = (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
  return 0;
}

ssize_t write(int descriptor, const void *data, size_t bytes) {
  advance(fake.write_ns);
  __atomic_fetch_add(&fake.stderr_writes, descriptor == STDERR_FILENO, __ATOMIC_RELAXED);
  return real_write(descriptor, data, bytes);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
