// The files that a command's operands stand for.
#pragma once

#include "common/base/arena.h"

typedef struct {
  const char *path;
  bool from_folder; // Found there or by a prefix rather than named, so it may be another tool's.
} kp_input;

typedef struct {
  kp_input *files;
  size_t count;
} kp_inputs;

// A folder stands for its files that end in `extension`, in the order of their names, and a run's
// KP_OUTPUT for those that it wrote. The list lives in `arena`. Says why if it fails.
// With `subfolders`, the folders inside a folder count too, as far as four levels down.
bool kp_inputs_find(kp_inputs *inputs, kp_arena *arena, char *const *operands, size_t count,
                    const char *extension, bool subfolders);
