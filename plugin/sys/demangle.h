// Readable names for unnamed kernels, which Kokkos 3 labels with their mangled type.
#pragma once

#include "common/base/arena.h"
#include "common/base/out.h"

// Borrows the demangler of the program's C++ runtime, if it has one.
void kp_demangle_init(void);

// Kokkos 4.6 and later send readable names, with most compilers.
void kp_demangle_note_version(const char *version);

// The readable form of "Type" or "Type/Tag", in `arena`; otherwise `label` itself.
// Calls the program's malloc, so it is not for a signal handler.
const char *kp_demangle_label(kp_arena *arena, const char *label);

// Writes a symbol readably, or as it is. Calls malloc too.
void kp_demangle_symbol(kp_out *out, const char *symbol);
