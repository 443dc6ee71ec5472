// What kp run --explain adds to a real Kokkos program whose kernels take 100 us.
#include "common/base/compiler.h"
#include "tests/bench/child.h"
#include "tests/bench/parts.h"
#include "tests/bench/rounds.h"

#include <stdlib.h>

#ifdef KP_LAUNCH

#define KERNEL_NS 100e3

enum {
  RUNS = 15,
  TRIAL_STEPS = 10000,
};

typedef struct {
  double first_ns, mean_ns, end_ns;
  double over_work; // The kernels' time over that of their bare work.
} timing;

static void run_once(const char *prefix, const char *kind, int steps, timing *best) {
  char command[2048];
  (void)snprintf(command, sizeof command, "%s '%s' %s %d", prefix, KP_LAUNCH, kind, steps);
  FILE *output = popen(command, "r"); // NOLINT(cert-env33-c): the build names the program.
  for (char line[256]; output && fgets(line, sizeof line, output) && strchr(line, ' ');) {
    double *later = kp_starts_with(line, "mean") ? &best->mean_ns : &best->end_ns;
    later = kp_starts_with(line, "ratio") ? &best->over_work : later;
    double *figure = kp_starts_with(line, "first") ? &best->first_ns : later;
    *figure = best_of(*figure, strtod(strchr(line, ' '), NULL));
  }
  if (!output || pclose(output) || best->mean_ns <= 0) {
    abort();
  }
}

// The two take turns as processes. Each figure is the best of the runs.
void bench_explain(const contest *c) {
  static const char *const kinds[] = {"named", "unnamed"};
  (void)c;
  setenv("OMP_PROC_BIND", "spread", 1);
  setenv("OMP_NUM_THREADS", "2", 1);
  timing trial = {0};
  for (size_t run = 0; run < 3; run++) {
    run_once("", kinds[0], TRIAL_STEPS, &trial);
  }
  int steps = (int)(TRIAL_STEPS * KERNEL_NS / trial.mean_ns);
  (void)fputc('\n', results);
  for (size_t i = 0; i < KP_COUNT(kinds); i++) {
    timing bare = {0};
    timing explained = {0};
    for (size_t run = 0; run < RUNS; run++) {
      run_once("", kinds[i], steps, &bare);
      run_once("'" KP_COMMAND "' run --explain --", kinds[i], steps, &explained);
    }
    (void)fprintf(results,
                  "--explain, %s kernels of %.0f us on 2 threads: %.3fx no tool, %.0f ms at the "
                  "first launch, %.0f ms at the end\n",
                  kinds[i], bare.mean_ns / 1e3, explained.over_work / bare.over_work,
                  (explained.first_ns - bare.first_ns) / 1e6,
                  (explained.end_ns - bare.end_ns) / 1e6);
  }
}

#else

void bench_explain(const contest *c) {
  (void)c;
  (void)fputs("\nThere is no Kokkos to sample.\n", results);
}

#endif
