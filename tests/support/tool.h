// A Kokkos tool, loaded and started the way Kokkos does it.
#pragma once

#include "plugin/abi.h"

typedef void begin_callback(const char *label, uint32_t device_id, uint64_t *id);
typedef void end_callback(uint64_t id);
typedef void memory_callback(kp_space_handle space, const char *label, const void *address,
                             uint64_t bytes);

// A callback that the tool lacks is NULL.
typedef struct {
  void (*init)(int, uint64_t, uint32_t, kp_device_info *);
  void (*finalize)(void);
  void (*parse_args)(int, char **);
  void (*print_help)(char *);
  void (*declare_metadata)(const char *, const char *);
  void (*request_settings)(uint32_t, kp_tool_settings *);
  void (*provide_interface)(uint32_t, kp_tool_interface);
  begin_callback *begin_for, *begin_reduce, *begin_scan, *begin_single, *begin_fence;
  end_callback *end_for, *end_reduce, *end_scan, *end_single, *end_fence;
  void (*push)(const char *);
  void (*pop)(void);
  void (*create_section)(const char *, uint32_t *);
  void (*start_section)(uint32_t), (*stop_section)(uint32_t), (*destroy_section)(uint32_t);
  memory_callback *allocate, *deallocate;
  void (*begin_copy)(kp_space_handle, const char *, const void *, kp_space_handle, const char *,
                     const void *, uint64_t);
  void (*end_copy)(void);
  void (*dual_view_sync)(const char *, const void *, bool);
  void (*dual_view_modify)(const char *, const void *, bool);
  void (*mark)(const char *);
  bool wants_global_fencing;
} kokkos_tool;

enum {
  SERIAL = 0,
  OPENMP = 1 << 24 | 1,
  CUDA = 2 << 24 | 1,
};

// Says why on stderr if it fails.
bool tool_load(kokkos_tool *tool, const char *path);
// Init, settings and programming interface. Without `fence`, no interface is provided.
void tool_start(kokkos_tool *tool, void (*fence)(uint32_t));

double now_ns(void);

kp_space_handle space_named(const char *name);
// An address that stands for an allocation, and is never read.
const void *fake_address(uintptr_t number);
