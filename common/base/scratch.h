// An arena that grows without bound, and is given back as a whole. Its memory is mapped, so it
// stays out of the program's heap.
#pragma once

#include "common/base/arena.h"

typedef struct {
  kp_arena arena;
  struct kp_scratch_chunk *chunks;
} kp_scratch;

void kp_scratch_init(kp_scratch *scratch);
// Leaves it empty and ready for use.
void kp_scratch_release(kp_scratch *scratch);
