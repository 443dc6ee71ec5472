// The kp command on large inputs.
#include "tests/bench/child.h"
#include "tests/bench/made_up.h"
#include "tests/bench/parts.h"
#include "tests/bench/rounds.h"

#include <stdlib.h>

enum {
  KERNELS_PER_FILE = 200,
  PAIRS_PER_ROUND = 10000,
};

static void print_cost(const char *title, size_t count, const char *const *argv) {
  cost c = best_cost_of_command(argv, 3);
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
  print_cost("kp merge, profiles of 200 kernels", count,
             (const char *[]){KP_COMMAND, "merge", folder, NULL});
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
      "kp export --format perfetto, calls", calls,
      (const char *[]){KP_COMMAND, "export", "profile.timeline", "--format", "perfetto", NULL});
}

void bench_commands(const contest *c) {
  (void)c;
  (void)fputs("\nthe kp command, with its peak RSS\n", results);
  merge_files(100);
  merge_files(1000);
  convert_timeline(100000);
  convert_timeline(10000000);
  write_made_up_profile("large/r0.json", 100000, 0, 1);
  print_cost("kp report, kernels", 100000, (const char *[]){KP_COMMAND, "report", "large", NULL});
}
