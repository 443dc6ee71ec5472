// The labels that Kokkos gives to lambdas that were launched without one.
#pragma once

#include <stdbool.h>

// Whether the label is a lambda's type, alone or in Kokkos's wrappers for a reduction. It knows
// the demangler's spelling, and that of GCC and Clang, which Kokkos uses since 4.6. A named
// functor that has a lambda among its template arguments is not one.
bool kp_name_is_unnamed_lambda(const char *text);
