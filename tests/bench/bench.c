// The cost of a pair of callbacks, beside the floor. docs/performance.md has the method.
// Usage: kp_bench [OTHER_TOOL.so...]
#include "common/base/compiler.h"
#include "tests/support/tool.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
  MOST_TOOLS = 10,
  MOST_LABELS = 10000,
  LABEL_BYTES = 48,
  PAIRS = 1 << 15,
  ROUNDS = 150,
};

typedef enum {
  KERNELS,
  REGIONS,
  ALLOCATIONS,
} pair_kind;

static const struct {
  const char *title;
  pair_kind kind;
  unsigned labels;
  bool random;
} cases[] = {
    {"one label", KERNELS, 1, false},
    {"32 labels in a cycle", KERNELS, 32, false},
    {"10,000 labels at random", KERNELS, MOST_LABELS, true},
    {"region push/pop, 32 labels", REGIONS, 32, false},
    {"allocate/free, 32 labels", ALLOCATIONS, 32, false},
};

static char labels[MOST_LABELS][LABEL_BYTES];
static uint16_t order[PAIRS];

static void no_fence(uint32_t device_id) {
  (void)device_id;
}

// Labels arrive through one reused buffer, as Kokkos's temporary strings do.
static double time_round(const kokkos_tool *tool, pair_kind kind) {
  if ((kind == KERNELS && !(tool->begin_for && tool->end_for)) ||
      (kind == REGIONS && !(tool->push && tool->pop)) ||
      (kind == ALLOCATIONS && !(tool->allocate && tool->deallocate))) {
    return NAN;
  }
  _Alignas(16) char label[LABEL_BYTES];
  kp_space_handle space = space_named("Host");
  double start = now_ns();
  for (size_t i = 0; i < PAIRS; i++) {
    memcpy(label, labels[order[i]], sizeof label);
    if (kind == KERNELS) {
      uint64_t id = 0;
      tool->begin_for(label, OPENMP, &id);
      tool->end_for(id);
    } else if (kind == REGIONS) {
      tool->push(label);
      tool->pop();
    } else if (kind == ALLOCATIONS) {
      tool->allocate(space, label, labels[order[i]], 1024);
      tool->deallocate(space, label, labels[order[i]], 1024);
    }
  }
  return (now_ns() - start) / PAIRS;
}

static void time_case(size_t index, const kokkos_tool *tools, size_t tool_count, double *best) {
  uint64_t seed = 1;
  for (size_t i = 0; i < PAIRS; i++) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    order[i] = (uint16_t)((cases[index].random ? seed >> 33 : i) % cases[index].labels);
  }
  for (size_t t = 0; t < tool_count; t++) {
    // The floor for an allocation is that of a kernel.
    bool stand_in = t == 0 && cases[index].kind == ALLOCATIONS;
    double ns = time_round(&tools[t], stand_in ? KERNELS : cases[index].kind);
    best[t] = best[t] > 0 && best[t] < ns ? best[t] : ns;
  }
}

// Every case takes part in every round, so that a busy spell of the machine spoils none of them.
static void run_cases(const kokkos_tool *tools, size_t tool_count) {
  double best[KP_COUNT(cases)][MOST_TOOLS] = {0};
  for (size_t turn = 0; turn < ROUNDS * KP_COUNT(cases); turn++) {
    time_case(turn % KP_COUNT(cases), tools, tool_count, best[turn % KP_COUNT(cases)]);
  }
  for (size_t i = 0; i < KP_COUNT(cases); i++) {
    printf("%-28s", cases[i].title);
    for (size_t t = 0; t < tool_count; t++) {
      printf(isnan(best[i][t]) ? "           not tracked" : "  %10.1f ns %5.2fx", best[i][t],
             best[i][t] / best[i][0]);
    }
    printf("\n");
  }
}

int main(int argc, char **argv) {
  const char *paths[MOST_TOOLS] = {KP_FLOOR, KP_LIBRARY};
  kokkos_tool tools[MOST_TOOLS] = {0};
  size_t tool_count = 2;
  for (int i = 1; i < argc && tool_count < MOST_TOOLS; i++) {
    paths[tool_count++] = argv[i];
  }
  setenv("KP_LOG", "off", 0);
  setenv("KP_OUTPUT", "kp-bench", 0);
  for (size_t t = 0; t < tool_count; t++) {
    if (!tool_load(&tools[t], paths[t])) {
      return 2;
    }
    tool_start(&tools[t], no_fence);
  }
  for (unsigned i = 0; i < MOST_LABELS; i++) {
    (void)snprintf(labels[i], LABEL_BYTES, "Application::Solver::Operator::apply%05u", i);
  }
  printf("%-28s", "per pair, and over the floor");
  for (size_t t = 0; t < tool_count; t++) {
    printf("  %20.20s", t ? basename(paths[t]) : "floor");
  }
  printf("\n");
  run_cases(tools, tool_count);
  for (size_t t = 0; t < tool_count; t++) {
    if (tools[t].finalize) {
      tools[t].finalize();
    }
  }
  return 0;
}
