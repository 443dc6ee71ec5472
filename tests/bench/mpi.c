// What each tool adds to a call of a real MPI.
#include "common/base/compiler.h"
#include "tests/bench/child.h"
#include "tests/bench/parts.h"
#include "tests/bench/rounds.h"

#include <stdlib.h>

#ifdef KP_MPI_CALL

enum {
  RUNS = 3,
  FIGURES = 3, // The floor, and what is added to each of the two calls.
};

static void run_once(const char *tool, double *best) {
  setenv("TOOL", tool, 1);
  // NOLINTNEXTLINE(cert-env33-c): the build names the program.
  FILE *output = popen("'" KP_MPI_CALL "' \"$TOOL\"", "r");
  for (char line[256]; output && fgets(line, sizeof line, output);) {
    char *rest = line + strlen("calls ");
    for (size_t i = 0; i < FIGURES && kp_starts_with(line, "calls "); i++) {
      best[i] = best_of(best[i], strtod(rest, &rest));
    }
  }
  if (!output || pclose(output) || best[0] <= 0) {
    abort();
  }
}

// Tools would wrap one another's wrappers, so the contenders take turns as processes.
void bench_mpi(const contest *c) {
  double best[MOST_TOOLS][FIGURES] = {0};
  for (size_t turn = 0; turn < RUNS * (c->tool_count - 1); turn++) {
    size_t t = 1 + turn % (c->tool_count - 1);
    run_once(c->tools[t], best[t]);
  }
  for (size_t t = 1; t < c->tool_count; t++) {
    (void)fprintf(results,
                  "\n%s adds to MPI_Test %.1f ns (%.2f times the floor of %.1f), and to "
                  "MPI_Allreduce %.1f ns (%.2f)",
                  basename(c->tools[t]), best[t][1], best[t][1] / best[t][0], best[t][0],
                  best[t][2], best[t][2] / best[t][0]);
  }
  (void)fputc('\n', results);
}

#else

void bench_mpi(const contest *c) {
  (void)c;
  (void)fputs("\nThere is no MPI to time a call of.\n", results);
}

#endif
