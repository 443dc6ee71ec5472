#include "tests/support/scenario.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

kokkos_tool tool;
unsigned tool_fences;

static uint64_t queued_ns[16];
static void (*scenario_events)(void);

void device_enqueue_on(uint32_t device_id, uint64_t ns) {
  __atomic_fetch_add(&queued_ns[(device_id >> 17) % 4 * 4 + device_id % 4], ns, __ATOMIC_RELAXED);
}

void device_enqueue(uint64_t ns) {
  device_enqueue_on(CUDA, ns);
}

void device_kernel_on(uint32_t device_id, const char *label, uint64_t ns) {
  uint64_t id = 0;
  tool.begin_for(label, device_id, &id);
  device_enqueue_on(device_id, ns);
  tool.end_for(id);
}

void device_kernel(const char *label, uint64_t ns) {
  device_kernel_on(CUDA, label, ns);
}

static uint64_t drain_queues(void) {
  uint64_t longest_ns = 0;
  for (size_t i = 0; i < KP_COUNT(queued_ns); i++) {
    uint64_t ns = __atomic_exchange_n(&queued_ns[i], 0, __ATOMIC_RELAXED);
    longest_ns = KP_MAX(longest_ns, ns);
  }
  return longest_ns;
}

// Like Kokkos's, it reports itself to the tool.
void tool_invoked_fence(uint32_t device_id) {
  (void)device_id;
  __atomic_fetch_add(&tool_fences, 1, __ATOMIC_RELAXED);
  fence("Kokkos::Tools::Experimental::Impl::tool_invoked_fence: Tool Requested Fence", 0);
}

void load(void) {
  require(tool_load(&tool, KP_LIBRARY));
}

void start(void) {
  load();
  tool_start(&tool, tool_invoked_fence);
}

void start_with_fake_clock(void) {
  fake.clock = true;
  setenv("KP_CLOCK", "monotonic", 1);
  start();
}

void mpi_scene(uint64_t host_ms, const char *region, bool aborts) {
  void *module = dlopen(KP_MPI_SCENE, RTLD_LAZY | RTLD_LOCAL);
  void *address = module ? dlsym(module, "play_mpi_scene") : NULL;
  require(address);
  void (*play_scene)(uint64_t, const char *, bool);
  memcpy(&play_scene, &address, sizeof address);
  play_scene(host_ms, region, aborts);
}

static void traced_body(void) {
  start_with_fake_clock();
  scenario_events();
  tool.finalize();
}

static void quiet_body(void) {
  setenv("KP_LOG", "off", 0);
  traced_body();
}

static void real_time_body(void) {
  setenv("KP_LOG", "off", 0);
  start();
  scenario_events();
  tool.finalize();
}

outcome play(void (*events)(void), const char *const *environment) {
  scenario_events = events;
  return run_function(quiet_body, environment);
}

outcome play_traced(void (*events)(void), const char *const *environment) {
  scenario_events = events;
  return run_function(traced_body, environment);
}

outcome play_in_real_time(void (*events)(void), const char *const *environment) {
  scenario_events = events;
  return run_function(real_time_body, environment);
}

uint64_t begin(const char *label) {
  uint64_t id = 0;
  tool.begin_for(label, SERIAL, &id);
  return id;
}

void end(uint64_t id) {
  tool.end_for(id);
}

void kernel_on(uint32_t device_id, const char *label, uint64_t ns) {
  uint64_t id = 0;
  tool.begin_for(label, device_id, &id);
  advance(ns);
  tool.end_for(id);
}

void kernel(const char *label, uint64_t ns) {
  kernel_on(SERIAL, label, ns);
}

void fence(const char *label, uint64_t ns) {
  uint64_t id = 0;
  tool.begin_fence(label, 0, &id);
  advance(ns + drain_queues());
  tool.end_fence(id);
}

void begin_copy(const char *to, const char *destination, const char *from, const char *source,
                uint64_t bytes) {
  tool.begin_copy(space_named(to), destination, fake_address(0x1000), space_named(from), source,
                  fake_address(0x2000), bytes);
}

void allocate(const char *space, const char *label, uintptr_t address, uint64_t bytes) {
  tool.allocate(space_named(space), label, fake_address(address), bytes);
}

void deallocate(const char *space, const char *label, uintptr_t address, uint64_t bytes) {
  tool.deallocate(space_named(space), label, fake_address(address), bytes);
}

void write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "we");
  require(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

void pretend_rss(uint64_t bytes) {
  char text[64];
  size_t pages = (size_t)(bytes / (uint64_t)sysconf(_SC_PAGESIZE));
  (void)snprintf(text, sizeof text, "%zu %zu 0 0 0 0 0\n", pages, pages);
  fake.statm = "../statm";
  write_file(fake.statm, text);
}

void on_thread(void *(*body)(void *), void *argument) {
  pthread_t thread;
  require(pthread_create(&thread, NULL, body, argument) == 0);
  require(pthread_join(thread, NULL) == 0);
}
