// The cost of a pair of callbacks, for every tool, beside the floor.
#include "common/base/compiler.h"
#include "tests/bench/child.h"
#include "tests/bench/parts.h"
#include "tests/bench/recording.h"
#include "tests/bench/rounds.h"

#include <math.h>
#include <stdlib.h>

enum {
  PAIRS = 1 << 15
};

static const struct {
  const char *title;
  workload work;
} cases[] = {
    {"one label", {KERNELS, 1, false, PAIRS}},
    {"32 labels in a cycle", {KERNELS, 32, false, PAIRS}},
    {"10,000 labels at random", {KERNELS, MOST_LABELS, true, PAIRS}},
    {"region push/pop, 32 labels", {REGIONS, 32, false, PAIRS}},
    {"allocate/free, 32 labels", {ALLOCATIONS, 32, false, PAIRS}},
};

static double time_recording(const recording *kernels, const kokkos_tool *tool) {
  size_t repeats = 1 + PAIRS / kernels->kernels;
  double start = now_ns();
  for (size_t i = 0; i < repeats; i++) {
    recording_play(kernels, tool);
  }
  return (now_ns() - start) / (double)(repeats * kernels->kernels);
}

static void print_row(const char *title, const double *best, size_t count) {
  (void)fprintf(results, "%-28s", title);
  for (size_t t = 0; t < count; t++) {
    (void)fprintf(results, isnan(best[t]) ? "          not tracked" : "  %8.1f ns %6.2fx", best[t],
                  best[t] / best[0]);
  }
  (void)fputc('\n', results);
}

// Every tool and case takes part in every round, so that a busy spell spoils none of them.
void bench_pairs(const contest *c) {
  kokkos_tool tools[MOST_TOOLS] = {0};
  static recording kernels;
  if (c->recording && !recording_read(&kernels, c->recording, true)) {
    abort();
  }
  (void)fprintf(results, "%-28s", "a pair, and over the floor");
  for (size_t t = 0; t < c->tool_count; t++) {
    start_tool(&tools[t], c->tools[t]);
    (void)fprintf(results, "  %19.19s", t ? basename(c->tools[t]) : "floor");
  }
  (void)fputc('\n', results);
  double best[KP_COUNT(cases) + 1][MOST_TOOLS] = {0};
  for (size_t turn = 0; turn < ROUNDS * KP_COUNT(best) * c->tool_count; turn++) {
    size_t t = turn % c->tool_count;
    size_t i = turn / c->tool_count % KP_COUNT(best);
    if (i < KP_COUNT(cases)) {
      workload work = cases[i].work;
      // The floor for an allocation is that of a kernel.
      work.kind = t == 0 && work.kind == ALLOCATIONS ? KERNELS : work.kind;
      best[i][t] = best_of(best[i][t], time_round(&tools[t], work));
    } else if (kernels.kernels) {
      best[i][t] = best_of(best[i][t], time_recording(&kernels, &tools[t]));
    }
  }
  for (size_t i = 0; i < KP_COUNT(cases); i++) {
    print_row(cases[i].title, best[i], c->tool_count);
  }
  if (kernels.kernels) {
    print_row("the recording's kernels", best[KP_COUNT(cases)], c->tool_count);
  }
}
