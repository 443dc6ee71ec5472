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

# These need two OpenMP threads, and a core for each.
if(kokkos5 IN_LIST KP_KOKKOS_FLAVOURS AND NOT KP_SANITIZE)
  add_executable(hot hot.cpp)
  target_link_libraries(hot PRIVATE kp_kokkos5)
  target_compile_options(hot PRIVATE -O2 -g -fomit-frame-pointer)
  add_custom_command(TARGET hot POST_BUILD
    COMMAND "${CMAKE_STRIP}" --strip-debug -o hot-without-lines $<TARGET_FILE:hot>
    COMMAND "${CMAKE_STRIP}" -o hot-stripped $<TARGET_FILE:hot>
    VERBATIM)
endif()

add_executable(test_kokkos_run test_run.c)
target_link_libraries(test_kokkos_run PRIVATE kp_checks)
foreach(flavour IN LISTS KP_KOKKOS_FLAVOURS)
  set(command test_kokkos_run $<TARGET_FILE:first_${flavour}> ${KP_${flavour}_VARIABLE})
  add_test(NAME kokkos.run.${flavour} COMMAND ${command})
  foreach(mpi openmpi mpich)
    find_program(KP_MPIRUN_${mpi} mpirun.${mpi})
    if(KP_MPIRUN_${mpi})
      add_test(NAME kokkos.run.${flavour}.${mpi} COMMAND ${command} "${KP_MPIRUN_${mpi}}")
    else()
      string(REPLACE openmpi openmpi-bin package ${mpi})
      kp_add_skipped_test(kokkos.run.${flavour}.${mpi} "This needs Debian package ${package}.")
    endif()
  endforeach()
endforeach()
