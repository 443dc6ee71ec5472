// Kokkos's tool interface, declared here so that the library builds without Kokkos.
// tests/kokkos/abi_check.cpp holds it against the real header.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Passed by value, and not always terminated.
typedef struct {
  char name[64];
} kp_space_handle;

typedef struct {
  size_t device_id;
} kp_device_info;

typedef struct {
  bool requires_global_fencing;
  bool padding[255];
} kp_tool_settings;

typedef struct {
  void (*fence)(uint32_t device_id);
  void (*padding[31])(void);
} kp_tool_interface;

// The library's only exported symbols.
#pragma GCC visibility push(default)

void kokkosp_init_library(int load_sequence, uint64_t interface_version, uint32_t device_count,
                          kp_device_info *devices);
void kokkosp_finalize_library(void);
void kokkosp_parse_args(int argc, char **argv);
void kokkosp_print_help(char *program);
void kokkosp_declare_metadata(const char *key, const char *value);
void kokkosp_request_tool_settings(uint32_t setting_count, kp_tool_settings *settings);
void kokkosp_provide_tool_programming_interface(uint32_t action_count, kp_tool_interface actions);

void kokkosp_begin_parallel_for(const char *label, uint32_t device_id, uint64_t *id);
void kokkosp_end_parallel_for(uint64_t id);
void kokkosp_begin_parallel_reduce(const char *label, uint32_t device_id, uint64_t *id);
void kokkosp_end_parallel_reduce(uint64_t id);
void kokkosp_begin_parallel_scan(const char *label, uint32_t device_id, uint64_t *id);
void kokkosp_end_parallel_scan(uint64_t id);
void kokkosp_begin_single(const char *label, uint32_t device_id, uint64_t *id);
void kokkosp_end_single(uint64_t id);
void kokkosp_begin_fence(const char *label, uint32_t device_id, uint64_t *id);
void kokkosp_end_fence(uint64_t id);

void kokkosp_push_profile_region(const char *label);
void kokkosp_pop_profile_region(void);
void kokkosp_create_profile_section(const char *label, uint32_t *id);
void kokkosp_start_profile_section(uint32_t id);
void kokkosp_stop_profile_section(uint32_t id);
void kokkosp_destroy_profile_section(uint32_t id);

void kokkosp_allocate_data(kp_space_handle space, const char *label, const void *address,
                           uint64_t bytes);
void kokkosp_deallocate_data(kp_space_handle space, const char *label, const void *address,
                             uint64_t bytes);
void kokkosp_begin_deep_copy(kp_space_handle to, const char *destination, const void *to_address,
                             kp_space_handle from, const char *source, const void *from_address,
                             uint64_t bytes);
void kokkosp_end_deep_copy(void);

void kokkosp_dual_view_sync(const char *label, const void *address, bool to_device);
void kokkosp_dual_view_modify(const char *label, const void *address, bool on_device);
void kokkosp_profile_event(const char *label);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
