# Finds every Kokkos that the examples can be built with. For each name in KP_KOKKOS_FLAVOURS,
# best first, there is a target kp_<name> to link to, and KP_<name>_VARIABLE names the
# environment variable through which that Kokkos loads a tool.
set(KP_KOKKOS5_PREFIX "${PROJECT_BINARY_DIR}/kokkos5" CACHE PATH
  "Where cmake/fetch-kokkos5 has unpacked Kokkos 5")
set(KP_KOKKOS_FLAVOURS "")

# Builds <name>.cpp with each flavour, as <current build folder>/<flavour>/<name>.
# Further arguments are compiler options.
function(kp_add_kokkos_program name)
  foreach(flavour IN LISTS KP_KOKKOS_FLAVOURS)
    set(source ${name}.cpp)
    if(KP_${flavour}_LANGUAGE)
      # A file has one language, and the other flavours need this one as C++.
      set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}_${flavour}.cpp")
      file(CONFIGURE OUTPUT "${source}"
        CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp\"\n")
      set_source_files_properties("${source}" PROPERTIES LANGUAGE ${KP_${flavour}_LANGUAGE})
    endif()
    add_executable(${name}_${flavour} "${source}")
    target_link_libraries(${name}_${flavour} PRIVATE kp_${flavour})
    target_compile_options(${name}_${flavour} PRIVATE ${ARGN})
    target_include_directories(${name}_${flavour} PRIVATE "${PROJECT_SOURCE_DIR}")
    set_target_properties(${name}_${flavour} PROPERTIES
      OUTPUT_NAME ${name}
      CXX_EXTENSIONS OFF
      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${flavour}")
  endforeach()
endfunction()

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  message(STATUS "kp: no C++ compiler (Debian package g++), so the examples are skipped")
  return()
endif()
enable_language(CXX)

# The Kokkos in Debian's Trilinos has a package file that would be found first, and whose
# Kokkos::kokkos cannot be used. It is picked up below instead.
foreach(root /usr/lib /lib)
  set(folder "${root}/${CMAKE_LIBRARY_ARCHITECTURE}/cmake")
  if(EXISTS "${folder}/KokkosCore")
    list(APPEND CMAKE_IGNORE_PATH "${folder}/Kokkos")
  endif()
endforeach()
find_package(Kokkos QUIET CONFIG)
if(TARGET Kokkos::kokkos)
  add_library(kp_user INTERFACE)
  target_link_libraries(kp_user INTERFACE Kokkos::kokkos)
  set(KP_user_VARIABLE KOKKOS_TOOLS_LIBS)
  if(Kokkos_VERSION VERSION_LESS 3.7)
    set(KP_user_VARIABLE KOKKOS_PROFILE_LIBRARY)
  endif()
  if(Kokkos_COMPILE_LANGUAGE MATCHES "^(CUDA|HIP)$")
    # Such a Kokkos gives its compiler options only to sources in that language.
    set(KP_user_LANGUAGE ${Kokkos_COMPILE_LANGUAGE})
    if(Kokkos_${KP_user_LANGUAGE}_ARCHITECTURES AND NOT CMAKE_${KP_user_LANGUAGE}_ARCHITECTURES)
      set(CMAKE_${KP_user_LANGUAGE}_ARCHITECTURES ${Kokkos_${KP_user_LANGUAGE}_ARCHITECTURES})
    endif()
    enable_language(${KP_user_LANGUAGE})
  endif()
  list(APPEND KP_KOKKOS_FLAVOURS user)
  message(STATUS "kp: using Kokkos ${Kokkos_VERSION} from ${Kokkos_DIR}")
endif()

set(libraries "${KP_KOKKOS5_PREFIX}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
file(GLOB loader "${libraries}/ld-linux*.so.*")
if(loader AND EXISTS "${libraries}/libkokkoscore.so")
  add_library(kp_kokkos5 INTERFACE)
  target_compile_features(kp_kokkos5 INTERFACE cxx_std_20)
  target_include_directories(kp_kokkos5 SYSTEM INTERFACE "${KP_KOKKOS5_PREFIX}/usr/include/kokkos")
  target_link_libraries(kp_kokkos5 INTERFACE "${libraries}/libkokkoscore.so")
  target_compile_options(kp_kokkos5 INTERFACE -fopenmp)
  # It needs the newer C and C++ runtimes that were unpacked with it.
  target_link_options(kp_kokkos5 INTERFACE -fopenmp
    "LINKER:--allow-shlib-undefined,--dynamic-linker=${loader},--disable-new-dtags"
    "LINKER:-rpath,${libraries}")
  set(KP_kokkos5_VARIABLE KOKKOS_TOOLS_LIBS)
  list(APPEND KP_KOKKOS_FLAVOURS kokkos5)
endif()

find_path(KP_KOKKOS3_HEADERS Kokkos_Core.hpp PATHS /usr/include/trilinos NO_DEFAULT_PATH)
find_library(KP_KOKKOS3_LIBRARY trilinos_kokkoscore)
if(KP_KOKKOS3_HEADERS AND KP_KOKKOS3_LIBRARY)
  add_library(kp_kokkos3 INTERFACE)
  target_compile_features(kp_kokkos3 INTERFACE cxx_std_14)
  target_include_directories(kp_kokkos3 SYSTEM INTERFACE "${KP_KOKKOS3_HEADERS}")
  target_link_libraries(kp_kokkos3 INTERFACE "${KP_KOKKOS3_LIBRARY}" ${CMAKE_DL_LIBS})
  set(KP_kokkos3_VARIABLE KOKKOS_PROFILE_LIBRARY)
  list(APPEND KP_KOKKOS_FLAVOURS kokkos3)
endif()

if(NOT KP_KOKKOS_FLAVOURS)
  message(STATUS "kp: no Kokkos (set Kokkos_ROOT, or install Debian's libtrilinos-kokkos-dev), "
                 "so the examples are skipped")
endif()
