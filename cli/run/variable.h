// Which of its two variables a program's Kokkos loads tools through.
#pragma once

#define KP_NEW_VARIABLE "KOKKOS_TOOLS_LIBS"
#define KP_OLD_VARIABLE "KOKKOS_PROFILE_LIBRARY"

// Looks in each program that the command line names, since a launcher may come first, and in the
// libraries that it would load. Runs none of them. NULL if no Kokkos shows.
const char *kp_variable_read_by(char *const *command_line);
