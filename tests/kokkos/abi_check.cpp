// Holds the library's own declaration of the tool interface against Kokkos's header.
// Compiling is the test.
#include "plugin/abi.h"

#include <impl/Kokkos_Profiling_C_Interface.h>

#include <type_traits>

namespace {

// Kokkos's name for each of the library's types.
template <class T> struct Theirs { using type = T; };
template <> struct Theirs<kp_space_handle> { using type = Kokkos_Profiling_SpaceHandle; };
template <> struct Theirs<kp_device_info *> { using type = Kokkos_Profiling_KokkosPDeviceInfo *; };
template <> struct Theirs<kp_tool_settings *> { using type = Kokkos_Tools_ToolSettings *; };
template <> struct Theirs<kp_tool_interface> {
  using type = Kokkos_Tools_ToolProgrammingInterface;
};
template <class... Parameters> struct Theirs<void(Parameters...)> {
  using type = void (*)(typename Theirs<Parameters>::type...);
};

template <class A, class B> constexpr bool same_layout() {
  return sizeof(A) == sizeof(B) && std::alignment_of<A>::value == alignof(B);
}

static_assert(same_layout<kp_space_handle, Kokkos_Profiling_SpaceHandle>(), "");
static_assert(same_layout<kp_device_info, Kokkos_Profiling_KokkosPDeviceInfo>(), "");
static_assert(same_layout<kp_tool_settings, Kokkos_Tools_ToolSettings>(), "");
static_assert(same_layout<kp_tool_interface, Kokkos_Tools_ToolProgrammingInterface>(), "");
static_assert(offsetof(kp_tool_settings, requires_global_fencing) ==
                  offsetof(Kokkos_Tools_ToolSettings, requires_global_fencing),
              "");
static_assert(offsetof(kp_tool_interface, fence) ==
                  offsetof(Kokkos_Tools_ToolProgrammingInterface, fence),
              "");

#define CHECK(callback, member)                                                                    \
  static_assert(std::is_same<Theirs<decltype(kokkosp_##callback)>::type,                           \
                             decltype(Kokkos_Profiling_EventSet::member)>::value,                  \
                #callback)

CHECK(init_library, init);
CHECK(finalize_library, finalize);
CHECK(parse_args, parse_args);
CHECK(print_help, print_help);
CHECK(declare_metadata, declare_metadata);
CHECK(request_tool_settings, request_tool_settings);
CHECK(provide_tool_programming_interface, provide_tool_programming_interface);
CHECK(begin_parallel_for, begin_parallel_for);
CHECK(end_parallel_for, end_parallel_for);
CHECK(begin_parallel_reduce, begin_parallel_reduce);
CHECK(end_parallel_reduce, end_parallel_reduce);
CHECK(begin_parallel_scan, begin_parallel_scan);
CHECK(end_parallel_scan, end_parallel_scan);
CHECK(begin_single, begin_parallel_for);
CHECK(end_single, end_parallel_for);
CHECK(begin_fence, begin_fence);
CHECK(end_fence, end_fence);
CHECK(push_profile_region, push_region);
CHECK(pop_profile_region, pop_region);
CHECK(create_profile_section, create_profile_section);
CHECK(start_profile_section, start_profile_section);
CHECK(stop_profile_section, stop_profile_section);
CHECK(destroy_profile_section, destroy_profile_section);
CHECK(allocate_data, allocate_data);
CHECK(deallocate_data, deallocate_data);
CHECK(begin_deep_copy, begin_deep_copy);
CHECK(end_deep_copy, end_deep_copy);
CHECK(dual_view_sync, sync_dual_view);
CHECK(dual_view_modify, modify_dual_view);
CHECK(profile_event, profile_event);

} // namespace
