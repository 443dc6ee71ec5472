// Short rounds of callback pairs, of which the benchmark keeps the best.
#pragma once

#include "tests/support/tool.h"

enum {
  MOST_LABELS = 10000,
  ROUNDS = 150,
};

typedef enum {
  KERNELS,
  REGIONS,
  ALLOCATIONS,
} pair_kind;

typedef struct {
  pair_kind kind;
  unsigned labels;
  bool random;
  size_t pairs; // At most 32,768.
} workload;

// Loads and starts a tool, or ends the benchmark.
void start_tool(kokkos_tool *tool, const char *path);
// A further instance of kp, with this variable set while it starts.
void start_copy_of_kp(kokkos_tool *tool, const char *variable, const char *value);

// Nanoseconds for a pair; NaN if the tool lacks the callbacks. Any thread may call it.
double time_round(const kokkos_tool *tool, workload work);

// The lower of the two, where 0 is no figure yet.
static inline double best_of(double best, double ns) {
  return best > 0 && best < ns ? best : ns;
}
