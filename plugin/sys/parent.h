// A profiled program may start another, which inherits its options and its rank. So each leaves a
// variable in its environment, from which such a child learns what is not its own.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// All are numbers, so that the variable is a list of them.
typedef struct {
  uint64_t pid;
  uint64_t start_ns;          // Of the outermost program, since 1970.
  uint64_t placement, launch; // Hashes of what the launcher's variables said.
  uint64_t uses_rank_names;   // Whether it, or a program around it, may write to NAME-r<rank>.
  uint64_t output, log;       // Hashes of its paths.
} kp_lineage;

// What the program around this one left. Zeroed if there is none.
extern kp_lineage kp_parent;

// Once the process has read its launcher's variables: takes its rank away if they are the parent's.
void kp_parent_init(void);
// Leaves the variable for this program's children.
void kp_parent_tell_children(uint64_t output_hash, uint64_t log_hash);
