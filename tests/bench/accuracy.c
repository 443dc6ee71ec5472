// What kp reads for an empty kernel, and for one whose length another clock has measured.
#include "cli/read/load.h"
#include "tests/bench/child.h"
#include "tests/bench/parts.h"
#include "tests/bench/rounds.h"

#include <stdlib.h>

enum {
  CALLS = 20000,
  SPIN_NS = 10000,
};

static double spin_ns(void) {
  double start = now_ns();
  double now = start;
  while (now - start < SPIN_NS) {
    now = now_ns();
  }
  return now - start;
}

void bench_accuracy(const contest *c) {
  kokkos_tool tool = {0};
  start_tool(&tool, c->tools[1]);
  double spun_ns = 0;
  for (int i = 0; i < 2 * CALLS; i++) {
    uint64_t id;
    tool.begin_for(i < CALLS ? "spin" : "empty", OPENMP, &id);
    spun_ns += i < CALLS ? spin_ns() : 0;
    tool.end_for(id);
  }
  tool.finalize();
  kp_loaded loaded;
  if (!kp_load(&loaded, (char *[]){"profile.json"}, 1, (kp_load_options){0})) {
    abort();
  }
  const kp_row *spin = (const kp_row *)loaded.profile.rows.kernels.first;
  const kp_row *empty = (const kp_row *)spin->entry.next;
  (void)fprintf(
      results,
      "\nan empty kernel reads %.1f ns; a 10 us spin reads %+.2f%% beside CLOCK_MONOTONIC\n",
      empty->metrics[KP_MEAN_NS], 100 * (spin->metrics[KP_TOTAL_NS] / spun_ns - 1));
  kp_unload(&loaded);
}
