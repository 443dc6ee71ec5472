// What each tool adds to a launch in a real Kokkos, with any fences that it asks for.
#include "common/base/compiler.h"
#include "tests/bench/child.h"
#include "tests/bench/parts.h"
#include "tests/bench/rounds.h"

#include <stdlib.h>

#ifdef KP_LAUNCH

enum {
  RUNS = 9
};

static double launch_ns(const char *tool) {
  setenv(KP_LAUNCH_VARIABLE, tool, 1);
  FILE *output =
      popen("'" KP_LAUNCH "'", "r"); // NOLINT(cert-env33-c): the build names the program.
  double ns = 0;
  for (char line[256]; output && fgets(line, sizeof line, output);) {
    ns = kp_starts_with(line, "launch ") ? strtod(line + strlen("launch "), NULL) : ns;
  }
  if (!output || pclose(output) || ns <= 0) {
    abort();
  }
  return ns;
}

// Kokkos loads one tool, so here the contenders take turns as processes.
static void compare(const contest *c, const char *threads) {
  setenv("OMP_NUM_THREADS", threads, 1);
  double bare = 0;
  double best[MOST_TOOLS] = {0};
  for (int run = 0; run < RUNS; run++) {
    bare = best_of(bare, launch_ns(""));
    for (size_t t = 0; t < c->tool_count; t++) {
      best[t] = best_of(best[t], launch_ns(c->tools[t]));
    }
  }
  (void)fprintf(results, "%s thread(s), %6.0f ns bare:", threads, bare);
  for (size_t t = 0; t < c->tool_count; t++) {
    (void)fprintf(results, "  %s %+.0f", t ? basename(c->tools[t]) : "floor", best[t] - bare);
  }
  (void)fputc('\n', results);
}

void bench_launch(const contest *c) {
  setenv("OMP_PROC_BIND", "spread", 1);
  (void)fputs("\nadded to a launch in real Kokkos, in ns\n", results);
  compare(c, "1");
  compare(c, "2");
}

#else

void bench_launch(const contest *c) {
  (void)c;
  (void)fputs("\nThere is no Kokkos to time a real launch with.\n", results);
}

#endif
