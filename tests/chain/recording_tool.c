// A tool that writes every event that it gets to recording.txt, with ids of its own.
// RECORDER_FENCES is "global" to ask for global fencing, or "own" to fence at each push, or
// "pointer" to do so through an interface that it takes by pointer.
#include "common/base/compiler.h"
#include "plugin/abi.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static FILE *file;
static uint64_t next_kernel = 7000, next_fence = 9000000;
static uint32_t next_section = 50;
static void (*fence)(uint32_t);

// The scenarios' fake clock, through which this tool is slow.
extern void advance_for_tool(void) __attribute__((weak));

static KP_PRINTF(1, 2) void record(const char *format, ...) {
  file = file ? file : fopen("recording.txt", "ae");
  va_list arguments;
  va_start(arguments, format);
  if (!file || vfprintf(file, format, arguments) < 0 || fflush(file)) {
    abort();
  }
  va_end(arguments);
  if (advance_for_tool) {
    advance_for_tool();
  }
}

static bool fences_are(const char *mode) {
  const char *setting = getenv("RECORDER_FENCES");
  return setting && strcmp(setting, mode) == 0;
}

// As kokkos-tools' filter loads its child.
static void load_child(const char *path, int load_sequence) {
  void *address = dlsym(dlopen(path, RTLD_NOW), "kokkosp_init_library");
  void (*init)(int, uint64_t, uint32_t, kp_device_info *);
  memcpy(&init, &address, sizeof address);
  init(load_sequence + 1, 0, 0, NULL);
}

void kokkosp_init_library(int load_sequence, uint64_t interface_version, uint32_t device_count,
                          kp_device_info *devices) {
  (void)devices;
  record("place %d\ninit %" PRIu64 " %u\n", load_sequence, interface_version, device_count);
  const char *child = getenv("RECORDER_CHILD");
  if (child) {
    load_child(child, load_sequence);
  }
}

void kokkosp_finalize_library(void) {
  record("finalize\n");
}

void kokkosp_parse_args(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    record("argument %s\n", argv[i]);
  }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is Kokkos's.
void kokkosp_print_help(char *program) {
  record("help %s\n", program);
}

void kokkosp_declare_metadata(const char *key, const char *value) {
  record("metadata %s %s\n", key, value);
}

void kokkosp_request_tool_settings(uint32_t setting_count, kp_tool_settings *settings) {
  record("settings %u\n", setting_count);
  settings->requires_global_fencing = fences_are("global");
}

// `pointer` arrives where a tool that declares a pointer in place of `actions` looks for it.
__attribute__((visibility("default"))) void take_interface(
    uint32_t action_count, kp_tool_interface actions,
    const kp_tool_interface *pointer) __asm__("kokkosp_provide_tool_programming_interface");

void take_interface(uint32_t action_count, kp_tool_interface actions,
                    const kp_tool_interface *pointer) {
  record("interface %u\n", action_count);
  fence = fences_are("pointer") ? pointer->fence : actions.fence;
}

#define CALLS(name, counter)                                                                       \
  void kokkosp_begin_##name(const char *label, uint32_t device_id, uint64_t *id) {                 \
    *id = __atomic_fetch_add(&(counter), 1, __ATOMIC_RELAXED);                                     \
    record(#name " begins %s %x %" PRIu64 "\n", label, device_id, *id);                            \
  }                                                                                                \
  void kokkosp_end_##name(uint64_t id) {                                                           \
    record(#name " ends %" PRIu64 "\n", id);                                                       \
  }

CALLS(parallel_for, next_kernel)
CALLS(parallel_reduce, next_kernel)
CALLS(parallel_scan, next_kernel)
CALLS(single, next_kernel)
CALLS(fence, next_fence)

void kokkosp_push_profile_region(const char *label) {
  record("push %s\n", label);
  if (fences_are("own") || fences_are("pointer")) {
    fence(0);
  }
}

void kokkosp_pop_profile_region(void) {
  record("pop\n");
}

void kokkosp_create_profile_section(const char *label, uint32_t *id) {
  *id = next_section++;
  record("create %s %u\n", label, *id);
}

void kokkosp_start_profile_section(uint32_t id) {
  record("start %u\n", id);
}

void kokkosp_stop_profile_section(uint32_t id) {
  record("stop %u\n", id);
}

void kokkosp_destroy_profile_section(uint32_t id) {
  record("destroy %u\n", id);
}

// Addresses differ from run to run, so only their presence is recorded.
void kokkosp_allocate_data(kp_space_handle space, const char *label, const void *address,
                           uint64_t bytes) {
  record("allocate %.64s %s %d %" PRIu64 "\n", space.name, label, address != NULL, bytes);
}

void kokkosp_deallocate_data(kp_space_handle space, const char *label, const void *address,
                             uint64_t bytes) {
  record("deallocate %.64s %s %d %" PRIu64 "\n", space.name, label, address != NULL, bytes);
}

void kokkosp_begin_deep_copy(kp_space_handle to, const char *destination, const void *to_address,
                             kp_space_handle from, const char *source, const void *from_address,
                             uint64_t bytes) {
  record("copy %.64s %s %d %.64s %s %d %" PRIu64 "\n", to.name, destination, to_address != NULL,
         from.name, source, from_address != NULL, bytes);
}

void kokkosp_end_deep_copy(void) {
  record("copied\n");
}

void kokkosp_dual_view_sync(const char *label, const void *address, bool to_device) {
  record("sync %s %d %d\n", label, address != NULL, to_device);
}

void kokkosp_dual_view_modify(const char *label, const void *address, bool on_device) {
  record("modify %s %d %d\n", label, address != NULL, on_device);
}

void kokkosp_profile_event(const char *label) {
  record("mark %s\n", label);
}
