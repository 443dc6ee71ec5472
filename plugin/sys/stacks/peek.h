// Reading memory that may not be there, without a fault. Safe in a signal handler; changes errno.
#pragma once

#include "common/base/compiler.h"

enum {
  KP_PEEK_BLOCK_BYTES = 128
};

// Remembers what it has read, so it serves one short piece of work. Start with it zeroed.
typedef struct {
  bool
      may_vanish; // Another thread may unmap the memory at any moment. Costs a system call a block.
  uintptr_t readable_pages[4];
  uintptr_t block_address;
  uint64_t block[KP_PEEK_BLOCK_BYTES / sizeof(uint64_t)];
} kp_peeker;

// Spares a system call for memory that the caller has just used.
void kp_peek_trust(kp_peeker *peeker, const void *address);
// False if some of it cannot be read.
bool kp_peek(kp_peeker *peeker, void *to, uintptr_t from, size_t bytes);
