cmake_minimum_required(VERSION 3.20)
project(consumer C)

find_package(kp 0.1 REQUIRED)
get_target_property(library kp::plugin LOCATION)
if(NOT library STREQUAL kp_LIBRARY)
  message(FATAL_ERROR "kp::plugin is ${library}, but kp_LIBRARY is ${kp_LIBRARY}")
endif()
file(WRITE "${PROJECT_BINARY_DIR}/library.txt" "${kp_LIBRARY}")
