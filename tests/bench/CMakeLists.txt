add_library(kp_floor MODULE floor.c)
target_link_libraries(kp_floor PRIVATE kp_options)

add_executable(kp_bench bench.c)
target_link_libraries(kp_bench PRIVATE kp_tool_loader)
target_compile_definitions(kp_bench PRIVATE
  "KP_LIBRARY=\"$<TARGET_FILE:kp_plugin>\"" "KP_FLOOR=\"$<TARGET_FILE:kp_floor>\"")
add_dependencies(kp_bench kp_plugin kp_floor)

add_executable(kp_replay replay.c)
target_link_libraries(kp_replay PRIVATE kp_tool_loader)

add_executable(kp_bench_scale scale.c)
target_link_libraries(kp_bench_scale PRIVATE kp_tool_loader)
target_compile_definitions(kp_bench_scale PRIVATE "KP_LIBRARY=\"$<TARGET_FILE:kp_plugin>\"")
add_dependencies(kp_bench_scale kp_plugin)

add_custom_target(bench COMMAND kp_bench COMMAND kp_bench_scale USES_TERMINAL)
