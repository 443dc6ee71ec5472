// A place in the program's code.
#pragma once

#include "common/model/names.h"

// Has no padding, so that it can be part of a key.
typedef struct {
  const kp_name *function, *file; // NULL where not known.
  size_t line;                    // 0 where not known.
  // Until it has been named: the call stack, innermost first, as "module+0x1a2b".
  const kp_path *stack;
} kp_source;
