// Source lines for addresses in this process, through elfutils' libdw if it can be loaded.
// For one thread at a time, and never a signal handler.
#pragma once

#include "common/base/compiler.h"

enum {
  KP_MOST_INLINED = 48
};

// The texts last until kp_debug_info_close.
typedef struct {
  const char *function; // Mangled where the compiler gives that.
  const char *file;     // NULL without debug information.
  size_t line;
} kp_debug_frame;

// False if there is no libdw.
bool kp_debug_info_open(void);
void kp_debug_info_close(void);

// The functions that an address is in, from the innermost inlined one outwards. Without debug
// information that is one symbol, and without symbols nothing.
size_t kp_debug_info_frames(uintptr_t address, kp_debug_frame frames[KP_MOST_INLINED]);
