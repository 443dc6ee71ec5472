// The slots through which the program's loaded objects call functions of other objects.
#pragma once

#include "plugin/sys/symbol.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  bool (*wants)(const char *name);
  // What a wanted slot is to hold. `target` is the function that it leads to now.
  kp_function (*replace)(const char *name, kp_function target);
  kp_function spared; // The object that holds this function is left alone. May be NULL.

  // These start at 0. Setting `object_count` to 0 has every object looked at again.
  size_t object_count;
  unsigned long long loads, unloads;
  bool has_failed; // To rewrite a slot.
} kp_import_scan;

// Whether kp knows this processor's slots.
extern const bool kp_imports_can_be_rewritten;

// Whether objects have come or gone since the last call. Safe beside a dlopen on another thread.
bool kp_imports_have_changed(kp_import_scan *scan);
// Rewrites the slots of the objects that it has not seen. It takes the loader's lock and calls
// malloc, so not from a signal handler.
void kp_imports_rewrite(kp_import_scan *scan);
// Whether the function is in the executable itself.
bool kp_imports_is_in_program(kp_function function);
