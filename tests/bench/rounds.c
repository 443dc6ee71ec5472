#include "tests/bench/rounds.h"

#include "tests/bench/child.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  LABEL_BYTES = 48,
  MOST_PAIRS = 1 << 15,
};

static char labels[MOST_LABELS][LABEL_BYTES];

static void no_fence(uint32_t device_id) {
  (void)device_id;
}

void start_tool(kokkos_tool *tool, const char *path) {
  for (unsigned i = 0; i < MOST_LABELS; i++) {
    (void)snprintf(labels[i], LABEL_BYTES, "Application::Solver::Operator::apply%05u", i);
  }
  if (!tool_load(tool, path)) {
    abort();
  }
  tool_start(tool, no_fence);
}

void start_copy_of_kp(kokkos_tool *tool, const char *variable, const char *value) {
  static int copies;
  char path[32];
  (void)snprintf(path, sizeof path, "./libkp-%d.so", copies++);
  best_cost_of_command((const char *[]){"/bin/cp", KP_LIBRARY, path, NULL}, 1);
  setenv(variable, value, 1);
  start_tool(tool, path);
  unsetenv(variable);
  setenv("KP_LOG", "off", 1);
}

// Labels arrive through one reused buffer, as Kokkos's temporary strings do.
double time_round(const kokkos_tool *tool, workload work) {
  if ((work.kind == KERNELS && !(tool->begin_for && tool->end_for)) ||
      (work.kind == REGIONS && !(tool->push && tool->pop)) ||
      (work.kind == ALLOCATIONS && !(tool->allocate && tool->deallocate))) {
    return NAN;
  }
  uint16_t order[MOST_PAIRS];
  uint64_t seed = 1;
  for (size_t i = 0; i < work.pairs; i++) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    order[i] = (uint16_t)((work.random ? seed >> 33 : i) % work.labels);
  }
  _Alignas(16) char label[LABEL_BYTES];
  kp_space_handle space = space_named("Host");
  double start = now_ns();
  for (size_t i = 0; i < work.pairs; i++) {
    memcpy(label, labels[order[i]], sizeof label);
    if (work.kind == KERNELS) {
      uint64_t id = 0;
      tool->begin_for(label, OPENMP, &id);
      tool->end_for(id);
    } else if (work.kind == REGIONS) {
      tool->push(label);
      tool->pop();
    } else {
      tool->allocate(space, label, labels[order[i]], 1024);
      tool->deallocate(space, label, labels[order[i]], 1024);
    }
  }
  return (now_ns() - start) / (double)work.pairs;
}
