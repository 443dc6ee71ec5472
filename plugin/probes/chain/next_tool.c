#include "plugin/probes/chain/next_tool.h"

#include "common/base/escape.h"
#include "plugin/sys/process.h"
#include "plugin/sys/symbol.h"
#include "plugin/sys/warnings.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#define CALLBACK(member, name)                                                                     \
  { offsetof(kp_next_tool_table, member), "kokkosp_" name }

static const struct {
  size_t offset;
  const char *name;
} callbacks[] = {
    CALLBACK(init, "init_library"),
    CALLBACK(finalize, "finalize_library"),
    CALLBACK(parse_args, "parse_args"),
    CALLBACK(print_help, "print_help"),
    CALLBACK(declare_metadata, "declare_metadata"),
    CALLBACK(request_settings, "request_tool_settings"),
    CALLBACK(provide_interface, "provide_tool_programming_interface"),
    CALLBACK(begin[KP_FOR], "begin_parallel_for"),
    CALLBACK(end[KP_FOR], "end_parallel_for"),
    CALLBACK(begin[KP_REDUCE], "begin_parallel_reduce"),
    CALLBACK(end[KP_REDUCE], "end_parallel_reduce"),
    CALLBACK(begin[KP_SCAN], "begin_parallel_scan"),
    CALLBACK(end[KP_SCAN], "end_parallel_scan"),
    CALLBACK(begin[KP_SINGLE], "begin_single"),
    CALLBACK(end[KP_SINGLE], "end_single"),
    CALLBACK(begin[KP_FENCE], "begin_fence"),
    CALLBACK(end[KP_FENCE], "end_fence"),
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

kp_next_tool_table kp_next_tool;

static bool was_started, is_starting, came_back;

// The last on the command line wins, as it does in Kokkos.
static void find_list(kp_out *list) {
  static const char *const flags[] = {" --kokkos-tools-libs=", " --kokkos-tools-library="};
  for (size_t i = 0; i < KP_COUNT(flags); i++) {
    const char *flag = strstr(kp_process.command, flags[i]);
    for (const char *later = flag; later; later = strstr(later + 1, flags[i])) {
      flag = later;
    }
    if (flag) {
      kp_out_bytes(list, flag + strlen(flags[i]), strcspn(flag + strlen(flags[i]), " "));
      return;
    }
  }
  const char *variable = getenv("KOKKOS_TOOLS_LIBS");
  variable = variable && *variable ? variable : getenv("KOKKOS_PROFILE_LIBRARY");
  kp_out_text(list, variable ? variable : "");
}

static bool is_this_library(kp_function function) {
  void *address;
  memcpy(&address, &function, sizeof address);
  Dl_info its;
  Dl_info ours;
  return dladdr(address, &its) && dladdr(&kp_next_tool, &ours) && its.dli_fbase == ours.dli_fbase;
}

static bool load(kp_next_tool_table *tool, const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  if (!library) {
    kp_warn(KP_WARN_CHAIN, "the tool %s does not load, and is left out: %s",
            kp_excerpt_of(path).text, kp_excerpt_of(dlerror()).text);
    return false;
  }
  bool is_tool = false;
  for (size_t i = 0; i < KP_COUNT(callbacks); i++) {
    kp_function function = kp_symbol_in(library, callbacks[i].name);
    if (function && is_this_library(function)) {
      return false;
    }
    memcpy((char *)tool + callbacks[i].offset, &function, sizeof function);
    is_tool |= function != NULL;
  }
  if (!is_tool) {
    kp_warn(KP_WARN_CHAIN, "%s has no profiling callback of Kokkos's, and is left out.",
            kp_excerpt_of(path).text);
  }
  return is_tool;
}

// Returns its place in the list, or -1. Like strtok in the other tools, empty entries take none.
static int load_next(kp_next_tool_table *tool, int own_place) {
  static char text[4 * PATH_MAX];
  kp_out list = kp_out_over(text, sizeof text);
  find_list(&list);
  kp_out_string(&list);
  int place = 0;
  for (char *rest = list.data, *path; (path = strsep(&rest, ";"));) {
    if (*path && place++ > own_place && load(tool, path)) {
      return place - 1;
    }
  }
  return -1;
}

void kp_next_tool_start(int load_sequence, uint64_t interface_version, uint32_t device_count,
                        kp_device_info *devices) {
  came_back |= is_starting;
  if (was_started) {
    return;
  }
  was_started = true;
  int saved_errno = errno;
  kp_next_tool_table tool = {.is_loaded = true, .wants_fences = true};
  int place = load_next(&tool, load_sequence);
  errno = saved_errno;
  if (place < 0) {
    return;
  }
  is_starting = true;
  if (tool.init) {
    tool.init(place, interface_version, device_count, devices);
  }
  is_starting = false;
  if (came_back) {
    kp_warn(KP_WARN_CHAIN,
            "the next tool loads libkp.so again, so it gets no events: they would go "
            "round for ever. List libkp.so once.");
  } else {
    kp_next_tool = tool;
  }
}

void kp_next_tool_ask_settings(uint32_t setting_count) {
  if (kp_next_tool.request_settings) {
    kp_tool_settings settings = {.requires_global_fencing = true};
    kp_next_tool.request_settings(setting_count, &settings);
    kp_next_tool.wants_fences = settings.requires_global_fencing;
  }
}
