// What each tool adds to a launch in a real Kokkos, with any fences that it asks for.
#include "common/base/compiler.h"
#include "tests/bench/child.h"
#include "tests/bench/parts.h"
#include "tests/bench/rounds.h"

#include <stdlib.h>

#ifdef KP_LAUNCH

enum {
  RUNS = 5
};

typedef struct {
  double bare_ns, with_tool_ns;
} launch;

static void run_once(const char *tool, launch *best) {
  setenv(KP_LAUNCH_VARIABLE, tool, 1);
  FILE *output =
      popen("'" KP_LAUNCH "'", "r"); // NOLINT(cert-env33-c): the build names the program.
  for (char line[256]; output && fgets(line, sizeof line, output);) {
    if (kp_starts_with(line, "launch ")) {
      char *rest;
      best->bare_ns = best_of(best->bare_ns, strtod(line + strlen("launch "), &rest));
      best->with_tool_ns = best_of(best->with_tool_ns, strtod(rest, NULL));
    }
  }
  if (!output || pclose(output) || best->bare_ns <= 0) {
    abort();
  }
}

// Kokkos loads one tool, so here the contenders take turns as processes. With more threads, waking
// them varies by more than a tool costs.
void bench_launch(const contest *c) {
  setenv("OMP_PROC_BIND", "spread", 1);
  setenv("OMP_NUM_THREADS", "1", 1);
  launch best[MOST_TOOLS] = {0};
  for (size_t turn = 0; turn < RUNS * c->tool_count; turn++) {
    run_once(c->tools[turn % c->tool_count], &best[turn % c->tool_count]);
  }
  (void)fprintf(results, "\nadded to a real launch of %.0f ns:", best[0].bare_ns);
  for (size_t t = 0; t < c->tool_count; t++) {
    (void)fprintf(results, "  %s %.0f", t ? basename(c->tools[t]) : "floor",
                  best[t].with_tool_ns - best[t].bare_ns);
  }
  (void)fputc('\n', results);
}

#else

void bench_launch(const contest *c) {
  (void)c;
  (void)fputs("\nThere is no Kokkos to time a real launch with.\n", results);
}

#endif
