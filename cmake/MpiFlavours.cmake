# Finds every MPI to build the example and the tests with. For each name in KP_MPI_FLAVOURS, best
# first, there is a target kp_<name> to link to, and KP_<name>_LAUNCHER starts its programs.
set(KP_MPI_FLAVOURS "")

function(kp_add_mpi_flavour name target launcher)
  add_library(kp_${name} INTERFACE)
  target_link_libraries(kp_${name} INTERFACE ${target})
  target_compile_definitions(kp_${name} INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set(KP_${name}_LAUNCHER "${launcher}" PARENT_SCOPE)
  set(KP_MPI_FLAVOURS ${KP_MPI_FLAVOURS} ${name} PARENT_SCOPE)
endfunction()

# Debian installs its two side by side, and FindMPI would see only the default one.
find_package(PkgConfig QUIET)
foreach(pair openmpi:ompi-c mpich:mpich)
  string(REGEX MATCH "(.*):(.*)" unused ${pair})
  set(name ${CMAKE_MATCH_1})
  set(module ${CMAKE_MATCH_2})
  find_program(KP_${name}_MPIRUN mpirun.${name})
  if(PKG_CONFIG_FOUND AND KP_${name}_MPIRUN)
    pkg_check_modules(KP_${name} QUIET IMPORTED_TARGET ${module})
  endif()
  if(TARGET PkgConfig::KP_${name})
    # MPICH's file repeats the flags that it was built with.
    set_target_properties(PkgConfig::KP_${name} PROPERTIES
      INTERFACE_COMPILE_OPTIONS "" INTERFACE_LINK_OPTIONS "")
    kp_add_mpi_flavour(${name} PkgConfig::KP_${name} "${KP_${name}_MPIRUN}")
  endif()
endforeach()

if(NOT KP_MPI_FLAVOURS)
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND)
    kp_add_mpi_flavour(mpi MPI::MPI_C "${MPIEXEC_EXECUTABLE}")
  else()
    message(STATUS "kp: no MPI (Debian package libopenmpi-dev), so its example and tests are skipped")
  endif()
endif()
