# Debian's cross compiler, with the libraries and the qemu-user that .ci/aarch64 unpacks.
get_filename_component(kp_build "${CMAKE_CURRENT_LIST_DIR}/../../build" ABSOLUTE)
set(kp_root "${kp_build}/aarch64-root")

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
# The default processor has pointer authentication and SVE, which are slow to emulate.
set(CMAKE_CROSSCOMPILING_EMULATOR
  "${kp_build}/qemu/usr/bin/qemu-aarch64" -cpu neoverse-n1 -L "${kp_root}")

set(CMAKE_FIND_ROOT_PATH "${kp_root}")
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
# The host's MPI and pkg-config are for another processor.
set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)
set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON)
