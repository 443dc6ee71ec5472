add_test(NAME package.library
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-library" $<TARGET_FILE:kp_plugin>
          "${PROJECT_SOURCE_DIR}/plugin/abi.h" $<BOOL:${KP_ASSERTIONS}>)
add_test(NAME package.layers
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-layers" "${PROJECT_SOURCE_DIR}/.ci/layers")

if(KP_KOKKOS_FLAVOURS)
  list(GET KP_KOKKOS_FLAVOURS 0 best)
  foreach(way archive source)
    add_test(NAME package.${way}
      COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-install" ${way} "${PROJECT_SOURCE_DIR}"
              "${PROJECT_BINARY_DIR}" ${KP_${best}_VARIABLE} $<TARGET_FILE:first_${best}>)
  endforeach()
elseif(KP_BUILD_EXAMPLES)
  kp_add_skipped_test(package.archive "There is no Kokkos to run an example with.")
  kp_add_skipped_test(package.source "There is no Kokkos to run an example with.")
endif()

find_program(KP_GROFF groff)
if(KP_GROFF)
  add_test(NAME package.shell
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-shell" $<TARGET_FILE:kp>
            "${PROJECT_BINARY_DIR}/cli/kp.1" "${PROJECT_SOURCE_DIR}/cli/shell/completion.bash")
else()
  kp_add_skipped_test(package.shell "Debian package groff-base is not there.")
endif()
