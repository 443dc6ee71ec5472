# The plugin's sources are linked in, so that the fuzzer sees their coverage and can ask for reports.
get_target_property(plugin_sources kp_plugin SOURCES)
add_executable(kp_fuzz_callbacks fuzz_callbacks.c ../support/script.c ${plugin_sources})
target_link_libraries(kp_fuzz_callbacks PRIVATE kp_common kp_tool_loader Threads::Threads)
target_link_options(kp_fuzz_callbacks PRIVATE -fsanitize=fuzzer)
set_target_properties(kp_fuzz_callbacks PROPERTIES ENABLE_EXPORTS ON)

foreach(name reader timeline)
  add_executable(kp_fuzz_${name} fuzz_${name}.c)
  target_link_libraries(kp_fuzz_${name} PRIVATE kp_cli)
  target_link_options(kp_fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
