add_executable(kp_replay replay.c recording.c)
target_link_libraries(kp_replay PRIVATE kp_tool_loader)

# A sanitizer's figures would mean nothing.
if(KP_SANITIZE OR NOT TARGET kp)
  return()
endif()

add_library(kp_floor MODULE floor.c)
target_link_libraries(kp_floor PRIVATE kp_options)

add_executable(kp_bench main.c accuracy.c child.c commands.c explain.c made_up.c mpi.c outputs.c
  pairs.c ranks.c real_launch.c recording.c rounds.c saving.c scale.c threads.c)
target_link_libraries(kp_bench PRIVATE kp_cli kp_network kp_tool_loader)
target_compile_definitions(kp_bench PRIVATE "KP_LIBRARY=\"$<TARGET_FILE:kp_plugin>\""
  "KP_FLOOR=\"$<TARGET_FILE:kp_floor>\"" "KP_COMMAND=\"$<TARGET_FILE:kp>\"")
add_dependencies(kp_bench kp_plugin kp_floor kp)

if(KP_MPI_FLAVOURS)
  list(GET KP_MPI_FLAVOURS 0 mpi)
  add_executable(mpi_call mpi_call.c)
  target_link_libraries(mpi_call PRIVATE kp_tool_loader kp_${mpi})
  target_compile_definitions(kp_bench PRIVATE "KP_MPI_CALL=\"$<TARGET_FILE:mpi_call>\"")
  add_dependencies(kp_bench mpi_call)
endif()

if(KP_KOKKOS_FLAVOURS)
  list(GET KP_KOKKOS_FLAVOURS 0 best)
  set(KP_KOKKOS_FLAVOURS ${best}) # For this folder only.
  kp_add_kokkos_program(launch)
  target_compile_definitions(kp_bench PRIVATE "KP_LAUNCH=\"$<TARGET_FILE:launch_${best}>\""
    "KP_LAUNCH_VARIABLE=\"${KP_${best}_VARIABLE}\"")
  add_dependencies(kp_bench launch_${best})
endif()
