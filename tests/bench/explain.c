// What kp run --explain adds to a real Kokkos program whose kernels take 100 us.
#include "common/base/compiler.h"
#include "tests/bench/child.h"
#include "tests/bench/parts.h"

#include <stdlib.h>

#ifdef KP_LAUNCH

#define KERNEL_NS 100e3

enum {
  RUNS = 15,
  TRIAL_STEPS = 10000,
  SHORT_ROUNDS = 100, // Of 4 ms each.
  LONG_ROUNDS = 500,
};

typedef struct {
  double first_ns, mean_ns, end_ns;
  double over_work; // The kernels' time over that of their bare work.
} timing;

static timing run_once(const char *prefix, const char *kind, int steps, int rounds) {
  char command[2048];
  (void)snprintf(command, sizeof command, "%s '%s' %s %d %d", prefix, KP_LAUNCH, kind, steps,
                 rounds);
  FILE *output = popen(command, "r"); // NOLINT(cert-env33-c): the build names the program.
  timing t = {0};
  for (char line[256]; output && fgets(line, sizeof line, output) && strchr(line, ' ');) {
    double *later = kp_starts_with(line, "mean") ? &t.mean_ns : &t.end_ns;
    later = kp_starts_with(line, "ratio") ? &t.over_work : later;
    *(kp_starts_with(line, "first") ? &t.first_ns : later) = strtod(strchr(line, ' '), NULL);
  }
  if (!output || pclose(output) || t.mean_ns <= 0) {
    abort();
  }
  return t;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double values[RUNS]) {
  qsort(values, RUNS, sizeof *values, ascending);
  return values[RUNS / 2];
}

// The two take turns as processes, and each figure is the median over those pairs. The best run
// would be the one whose bare work was slowed the most.
static void compare(const char *kind, int steps, int rounds) {
  double kernel_ns[RUNS];
  double ratios[RUNS];
  double first_ns[RUNS];
  double end_ns[RUNS];
  for (size_t run = 0; run < RUNS; run++) {
    timing bare = run_once("", kind, steps, rounds);
    timing explained = run_once("'" KP_COMMAND "' run --explain --", kind, steps, rounds);
    kernel_ns[run] = bare.mean_ns;
    ratios[run] = explained.over_work / bare.over_work;
    first_ns[run] = explained.first_ns - bare.first_ns;
    end_ns[run] = explained.end_ns - bare.end_ns;
  }
  (void)fprintf(results,
                "--explain, %d rounds of 40 %s kernels of %.0f us on 2 threads: %.3fx no tool, "
                "%.0f ms at the first launch, %.0f ms at the end\n",
                rounds, kind, median(kernel_ns) / 1e3, median(ratios), median(first_ns) / 1e6,
                median(end_ns) / 1e6);
}

void bench_explain(const contest *c) {
  static const char *const kinds[] = {"named", "unnamed"};
  (void)c;
  setenv("OMP_PROC_BIND", "spread", 1);
  setenv("OMP_NUM_THREADS", "2", 1);
  // The second trial is nearly the right length, so the launch's own cost hardly skews it.
  double steps = TRIAL_STEPS;
  for (size_t trial = 0; trial < 2; trial++) {
    steps *= KERNEL_NS / run_once("", kinds[0], (int)steps, SHORT_ROUNDS).mean_ns;
  }
  (void)fputc('\n', results);
  for (size_t i = 0; i < KP_COUNT(kinds); i++) {
    compare(kinds[i], (int)steps, SHORT_ROUNDS);
    compare(kinds[i], (int)steps, LONG_ROUNDS);
  }
}

#else

void bench_explain(const contest *c) {
  (void)c;
  (void)fputs("\nThere is no Kokkos to sample.\n", results);
}

#endif
