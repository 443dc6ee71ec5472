// Which parts of a C++ type name a reader can do without.
#pragma once

#include "common/naming/type_name.h"

// Drops what never helps: Kokkos's reducer wrappers, spaces and layouts, the namespaces Kokkos
// and `home_namespace` (may be empty), a trailing void, parameter lists and source folders.
// Returns how many reducer wrappers were among them.
unsigned kp_type_drop_noise(kp_type_name *name, const char *home_namespace);

// Further steps for a name that is still too wide. Numbers and booleans always stay.
void kp_type_drop_namespaces(kp_type_name *name);
void kp_type_drop_types_from(kp_type_name *name, unsigned depth);

// The index of the first namespace in the name that is neither Kokkos nor std, or its count.
size_t kp_type_own_namespace(const kp_type_name *name);
