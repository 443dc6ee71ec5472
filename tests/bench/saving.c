// What saving on the way takes from a run of a minute, at the default settings.
#include "tests/bench/child.h"
#include "tests/bench/parts.h"
#include "tests/bench/rounds.h"

#include <sys/stat.h>

#define RUN_NS 60e9

enum {
  LABELS = 300
};

// A round takes microseconds, so the whole of one in which the profile changed is put down to the
// save.
void bench_saving(const contest *c) {
  kokkos_tool tool = {0};
  (void)remove("profile.json");
  start_tool(&tool, c->tools[1]);
  struct stat saved = {0};
  double saving_ns = 0;
  unsigned saves = 0;
  for (double end_ns = now_ns() + RUN_NS; now_ns() < end_ns;) {
    double ns = LABELS * time_round(&tool, (workload){KERNELS, LABELS, false, LABELS});
    struct stat now;
    if (!stat("profile.json", &now) && (now.st_mtim.tv_sec != saved.st_mtim.tv_sec ||
                                        now.st_mtim.tv_nsec != saved.st_mtim.tv_nsec)) {
      saving_ns += ns;
      saves++;
      saved = now;
    }
  }
  (void)fprintf(results,
                "\nsaving on the way, %d kernels: %u saves took %.1f ms, %.3f%% of %.0f s\n",
                LABELS, saves, saving_ns / 1e6, 100 * saving_ns / RUN_NS, RUN_NS / 1e9);
}
