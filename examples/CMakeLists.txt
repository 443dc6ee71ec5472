kp_add_kokkos_program(first)
kp_add_kokkos_program(cg)
kp_add_kokkos_program(leaky -O2 -g) # For KP_STACKS, in any build type.

# For cmake/quickstart: the best flavour's variable and solver.
add_custom_target(demo_programs DEPENDS kp_plugin)
if(TARGET kp)
  add_dependencies(demo_programs kp)
endif()
set(demo "")
if(KP_KOKKOS_FLAVOURS)
  list(GET KP_KOKKOS_FLAVOURS 0 best)
  add_dependencies(demo_programs cg_${best})
  set(demo "${KP_${best}_VARIABLE} ${CMAKE_CURRENT_BINARY_DIR}/${best}/cg")
endif()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/demo.txt" "${demo}\n")
