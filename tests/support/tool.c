#include "tests/support/tool.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define CALLBACK(member, symbol)                                                                   \
  { offsetof(kokkos_tool, member), "kokkosp_" symbol }

static const struct {
  size_t offset;
  const char *symbol;
} callbacks[] = {
    CALLBACK(init, "init_library"),
    CALLBACK(finalize, "finalize_library"),
    CALLBACK(parse_args, "parse_args"),
    CALLBACK(print_help, "print_help"),
    CALLBACK(declare_metadata, "declare_metadata"),
    CALLBACK(request_settings, "request_tool_settings"),
    CALLBACK(provide_interface, "provide_tool_programming_interface"),
    CALLBACK(begin_for, "begin_parallel_for"),
    CALLBACK(end_for, "end_parallel_for"),
    CALLBACK(begin_reduce, "begin_parallel_reduce"),
    CALLBACK(end_reduce, "end_parallel_reduce"),
    CALLBACK(begin_scan, "begin_parallel_scan"),
    CALLBACK(end_scan, "end_parallel_scan"),
    CALLBACK(begin_single, "begin_single"),
    CALLBACK(end_single, "end_single"),
    CALLBACK(begin_fence, "begin_fence"),
    CALLBACK(end_fence, "end_fence"),
    CALLBACK(push, "push_profile_region"),
    CALLBACK(pop, "pop_profile_region"),
    CALLBACK(create_section, "create_profile_section"),
    CALLBACK(start_section, "start_profile_section"),
    CALLBACK(stop_section, "stop_profile_section"),
    CALLBACK(destroy_section, "destroy_profile_section"),
    CALLBACK(allocate, "allocate_data"),
    CALLBACK(deallocate, "deallocate_data"),
    CALLBACK(begin_copy, "begin_deep_copy"),
    CALLBACK(end_copy, "end_deep_copy"),
    CALLBACK(dual_view_sync, "dual_view_sync"),
    CALLBACK(dual_view_modify, "dual_view_modify"),
    CALLBACK(mark, "profile_event"),
};

bool tool_load(kokkos_tool *tool, const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    (void)fprintf(stderr, "%s\n", dlerror());
    return false;
  }
  for (size_t i = 0; i < sizeof callbacks / sizeof callbacks[0]; i++) {
    void *address = dlsym(library, callbacks[i].symbol);
    memcpy((char *)tool + callbacks[i].offset, &address, sizeof address);
  }
  return true;
}

void tool_start(kokkos_tool *tool, void (*fence)(uint32_t)) {
  kp_tool_settings settings = {.requires_global_fencing = true};
  if (tool->init) {
    tool->init(0, 20240906, 0, NULL);
  }
  if (tool->request_settings) {
    tool->request_settings(1, &settings);
  }
  if (tool->provide_interface && fence) {
    tool->provide_interface(1, (kp_tool_interface){.fence = fence});
  }
  tool->wants_global_fencing = settings.requires_global_fencing;
}

double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

kp_space_handle space_named(const char *name) {
  kp_space_handle space = {{0}};
  memcpy(space.name, name, strnlen(name, sizeof space.name));
  return space;
}

const void *fake_address(uintptr_t number) {
  return (const void *)number; // NOLINT(performance-no-int-to-ptr)
}
