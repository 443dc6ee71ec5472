// How to get from a frame to its caller's, by the tables that C++ exceptions use: .eh_frame. The
// compilers' own unwinders take the loader's lock, and fault on a bad stack. Safe in a handler.
#pragma once

#include "plugin/sys/stacks/modules.h"

typedef enum {
  KP_UNCHANGED,
  KP_UNKNOWN,
  KP_FROM_SP,
  KP_FROM_FP,
  KP_FROM_CFA, // The canonical frame address: the caller's stack pointer.
} kp_rule_base;

// Each value is at an offset from a base, but the CFA is the sum itself unless it is stored.
typedef struct {
  int32_t cfa_offset, fp_offset, return_offset;
  uint8_t cfa_base, fp_base, return_base;
  bool cfa_is_stored;
} kp_unwind_rule;

// Addresses are those of the module's file. The CFA's base is unknown if there is no usable rule.
kp_unwind_rule kp_unwind_rule_at(kp_peeker *peeker, const kp_module *module, uintptr_t address);
// The rule at a function's first instruction.
extern const kp_unwind_rule kp_unwind_rule_on_entry;

// Where the function that holds the address starts; the address itself if that is not known.
uintptr_t kp_unwind_function_start(const kp_module *module, uintptr_t address);
