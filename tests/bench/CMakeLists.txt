add_library(kp_floor MODULE floor.c)
target_link_libraries(kp_floor PRIVATE kp_options)

add_executable(kp_bench bench.c)
target_link_libraries(kp_bench PRIVATE kp_tool_loader)
target_compile_definitions(kp_bench PRIVATE
  "KP_LIBRARY=\"$<TARGET_FILE:kp_plugin>\"" "KP_FLOOR=\"$<TARGET_FILE:kp_floor>\"")
add_dependencies(kp_bench kp_plugin kp_floor)

add_executable(kp_replay replay.c)
target_link_libraries(kp_replay PRIVATE kp_tool_loader)

add_library(kp_bench_support STATIC child.c made_up.c)
target_link_libraries(kp_bench_support PUBLIC kp_common kp_tool_loader)

add_executable(kp_bench_scale scale.c)
target_link_libraries(kp_bench_scale PRIVATE kp_bench_support)
target_compile_definitions(kp_bench_scale PRIVATE "KP_LIBRARY=\"$<TARGET_FILE:kp_plugin>\"")
add_dependencies(kp_bench_scale kp_plugin)

if(TARGET kp)
  add_executable(kp_bench_ranks ranks.c)
  target_link_libraries(kp_bench_ranks PRIVATE kp_bench_support kp_network)
  target_compile_definitions(kp_bench_ranks PRIVATE "KP_COMMAND=\"$<TARGET_FILE:kp>\"")
  add_dependencies(kp_bench_ranks kp)
  add_custom_target(bench COMMAND kp_bench COMMAND kp_bench_scale COMMAND kp_bench_ranks USES_TERMINAL)
endif()
