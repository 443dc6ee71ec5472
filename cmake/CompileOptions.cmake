# kp_options: how all of the project's C is compiled.
add_library(kp_options INTERFACE)
target_include_directories(kp_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(kp_options INTERFACE _GNU_SOURCE "KP_VERSION=\"${PROJECT_VERSION}\"")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  target_compile_options(kp_options INTERFACE
    -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
    $<$<BOOL:${KP_WERROR}>:-Werror>
    # NaN marks what was not measured, and some compilers assume by default that there is none.
    -fno-fast-math)
endif()

if(KP_ASSERTIONS OR KP_SANITIZE)
  target_compile_definitions(kp_options INTERFACE KP_ASSERTIONS)
endif()

if(KP_SANITIZE)
  target_compile_options(kp_options INTERFACE
    "-fsanitize=${KP_SANITIZE}" -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # For every program, the examples too: only one with the runtime can load the library.
  add_link_options("-fsanitize=${KP_SANITIZE}")
endif()

find_package(Threads REQUIRED)
