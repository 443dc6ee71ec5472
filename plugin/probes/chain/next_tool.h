// The tool after this one in KOKKOS_TOOLS_LIBS. Kokkos loads only the first, and by convention each
// loads the next.
#pragma once

#include "common/model/kind.h"
#include "plugin/abi.h"

typedef void kp_memory_callback(kp_space_handle, const char *, const void *, uint64_t);

// A callback that it lacks is NULL, and without a next tool so is every one.
typedef struct {
  void (*init)(int, uint64_t, uint32_t, kp_device_info *);
  void (*finalize)(void);
  void (*parse_args)(int, char **);
  void (*print_help)(char *);
  void (*declare_metadata)(const char *, const char *);
  void (*request_settings)(uint32_t, kp_tool_settings *);
  // Kokkos passes the interface by value, but kokkos-tools' sampler declares a pointer to it. On
  // x86-64 it finds the third argument there, which other tools never see.
  void (*provide_interface)(uint32_t, kp_tool_interface, kp_tool_interface *);
  void (*begin[KP_KIND_COUNT])(const char *, uint32_t, uint64_t *); // Of kernels and fences.
  void (*end[KP_KIND_COUNT])(uint64_t);
  void (*push)(const char *);
  void (*pop)(void);
  void (*create_section)(const char *, uint32_t *);
  void (*start_section)(uint32_t), (*stop_section)(uint32_t), (*destroy_section)(uint32_t);
  kp_memory_callback *allocate, *deallocate;
  void (*begin_copy)(kp_space_handle, const char *, const void *, kp_space_handle, const char *,
                     const void *, uint64_t);
  void (*end_copy)(void);
  void (*dual_view_sync)(const char *, const void *, bool);
  void (*dual_view_modify)(const char *, const void *, bool);
  void (*mark)(const char *);
  bool is_loaded;
  bool wants_fences; // Kokkos's global fencing, which this tool declines and so must make up for.
} kp_next_tool_table;

// Changes only during start-up.
extern __attribute__((visibility("hidden"))) kp_next_tool_table kp_next_tool;

// Loads and initialises it, once. `load_sequence` is this tool's place in the list.
void kp_next_tool_start(int load_sequence, uint64_t interface_version, uint32_t device_count,
                        kp_device_info *devices);
void kp_next_tool_ask_settings(uint32_t setting_count);
