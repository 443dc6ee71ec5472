// The kp command on large inputs.
#include "tests/bench/child.h"
#include "tests/bench/made_up.h"
#include "tests/bench/parts.h"
#include "tests/bench/rounds.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
  KERNELS_PER_FILE = 200,
  RANKS_PER_RUN = 100,
  PAIRS_PER_ROUND = 10000,
};

static void print_cost(const char *title, size_t count, int runs, const char *const *argv) {
  cost c = best_cost_of_command(argv, runs);
  (void)fprintf(results, "%-42s%9zu: %7.0f ms %6.1f MiB\n", title, count, c.ms, c.peak_rss_mib);
}

static void merge_files(size_t count) {
  char folder[64];
  (void)snprintf(folder, sizeof folder, "ranks-%zu", count);
  for (size_t rank = 0; rank < count; rank++) {
    char path[96];
    (void)snprintf(path, sizeof path, "%s/r%zu.json", folder, rank);
    write_made_up_profile(path, KERNELS_PER_FILE, rank, count);
  }
  print_cost("kp merge, profiles of 200 kernels", count, 3,
             (const char *[]){KP_COMMAND, "merge", folder, NULL});
}

// The largest study is 1.6 GB of files, and is timed once.
static void compare_runs(size_t count) {
  mkdir("study", 0700);
  for (size_t i = 0; i < count * RANKS_PER_RUN; i++) {
    char path[96];
    (void)snprintf(path, sizeof path, "study/%zu/run-r%zu.json", i / RANKS_PER_RUN + 1,
                   i % RANKS_PER_RUN);
    write_made_up_run(path, KERNELS_PER_FILE, i % RANKS_PER_RUN, RANKS_PER_RUN,
                      i / RANKS_PER_RUN + 1);
  }
  print_cost("kp compare, runs of 100 such profiles", count, count > 10 ? 1 : 3,
             (const char *[]){KP_COMMAND, "compare", "study", NULL});
}

static void record_timeline(const void *context) {
  kokkos_tool tool = {0};
  setenv("KP_TIMELINE", "on", 1);
  start_tool(&tool, KP_LIBRARY);
  for (size_t pairs = 0; pairs < *(const size_t *)context; pairs += PAIRS_PER_ROUND) {
    time_round(&tool, (workload){KERNELS, 32, false, PAIRS_PER_ROUND});
  }
  tool.finalize();
}

static void convert_timeline(size_t calls) {
  cost_of(record_timeline, &calls);
  print_cost(
      "kp export --format perfetto, calls", calls, 3,
      (const char *[]){KP_COMMAND, "export", "profile.timeline", "--format", "perfetto", NULL});
}

void bench_commands(const contest *c) {
  (void)c;
  (void)fputs("\nthe kp command, with its peak RSS\n", results);
  merge_files(100);
  merge_files(1000);
  compare_runs(10);
  compare_runs(100);
  convert_timeline(100000);
  convert_timeline(10000000);
  write_made_up_profile("large/r0.json", 100000, 0, 1);
  print_cost("kp report, kernels", 100000, 3,
             (const char *[]){KP_COMMAND, "report", "large", NULL});
}
