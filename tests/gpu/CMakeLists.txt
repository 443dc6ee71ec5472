# A stand-in CUDA toolkit, laid out as NVIDIA's installer does it.
set(toolkit "${CMAKE_CURRENT_BINARY_DIR}/toolkit")
add_library(stand_in_cuda SHARED stand_in_cuda.c)
add_library(stand_in_cupti SHARED stand_in_cupti.c)
target_link_libraries(stand_in_cuda PUBLIC kp_options Threads::Threads)
target_link_libraries(stand_in_cupti PRIVATE stand_in_cuda)
set_target_properties(stand_in_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
set_target_properties(stand_in_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 12
  LIBRARY_OUTPUT_DIRECTORY "${toolkit}/extras/CUPTI/lib64")
# Of the runtime, only the name and the place matter.
file(MAKE_DIRECTORY "${toolkit}/lib64")
add_custom_command(TARGET stand_in_cupti POST_BUILD
  COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:python_stand_in> "${toolkit}/lib64/libcudart.so.12"
  COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:python_stand_in> "${toolkit}/lib64/libcudart.so.99"
  COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:stand_in_cupti> "${toolkit}/lib64/libcupti.so.98"
  VERBATIM)
add_dependencies(stand_in_cupti python_stand_in)

add_library(kp_gpu_scenario STATIC gpu_scenario.c)
target_link_libraries(kp_gpu_scenario PUBLIC kp_checks)
target_compile_definitions(kp_gpu_scenario PUBLIC
  "KP_STAND_IN_CUDA=\"$<TARGET_FILE:stand_in_cuda>\"" "KP_TOOLKIT=\"${toolkit}\"")
add_dependencies(kp_gpu_scenario stand_in_cupti)

# The self-check. A sanitizer would spoil its times.
set(flavours "")
foreach(flavour user kokkos5)
  if(flavour IN_LIST KP_KOKKOS_FLAVOURS AND KP_BUILD_EXAMPLES AND NOT KP_SANITIZE)
    list(APPEND flavours ${flavour})
  endif()
endforeach()
if(flavours)
  list(GET flavours 0 KP_KOKKOS_FLAVOURS)
  kp_add_kokkos_program(workload)
  add_executable(self_check self_check.c)
  target_link_libraries(self_check PRIVATE kp_checks)
  set(arguments $<TARGET_FILE:workload_${KP_KOKKOS_FLAVOURS}> ${KP_${KP_KOKKOS_FLAVOURS}_VARIABLE})
  add_dependencies(self_check workload_${KP_KOKKOS_FLAVOURS})
  add_test(NAME gpu.self_check COMMAND self_check device ${arguments})
  set_tests_properties(gpu.self_check PROPERTIES SKIP_RETURN_CODE 77)
  if(KP_KOKKOS_FLAVOURS STREQUAL kokkos5)
    add_test(NAME kokkos.self_check_on_openmp COMMAND self_check host ${arguments})
    # Another test could take the core between the program's timer and kp's.
    set_tests_properties(kokkos.self_check_on_openmp PROPERTIES RUN_SERIAL ON)
  else()
    set_tests_properties(gpu.self_check PROPERTIES RUN_SERIAL ON)
  endif()
else()
  kp_add_skipped_test(gpu.self_check "This needs a Kokkos for your GPU. Set Kokkos_ROOT.")
endif()
set_tests_properties(gpu.self_check PROPERTIES LABELS gpu)
