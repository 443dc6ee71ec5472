# Real Kokkos programs under the real library.
if(NOT KP_BUILD_EXAMPLES)
  return()
endif()

add_executable(test_kokkos test_kokkos.c)
target_link_libraries(test_kokkos PRIVATE kp_checks)
target_compile_definitions(test_kokkos PRIVATE "KP_BUILD=\"${PROJECT_BINARY_DIR}\"")

file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/no-libdw/libdw.so.1" "Not a library, so dlopen fails.\n")

if(KP_KOKKOS_FLAVOURS)
  kp_add_kokkos_program(oddities -g0)
endif()
foreach(flavour IN LISTS KP_KOKKOS_FLAVOURS)
  target_sources(oddities_${flavour} PRIVATE abi_check.cpp)
  add_test(NAME kokkos.${flavour} COMMAND test_kokkos ${flavour} ${KP_${flavour}_VARIABLE})
  set_tests_properties(kokkos.${flavour} PROPERTIES TIMEOUT 300 PROCESSORS 2)
endforeach()

foreach(flavour kokkos5 kokkos3)
  if(NOT flavour IN_LIST KP_KOKKOS_FLAVOURS)
    kp_add_skipped_test(kokkos.${flavour} "This Kokkos is not there. See cmake/quickstart.")
  endif()
endforeach()
