// How the tool's time and memory scale with the size of a run. Each run is a process of its own,
// from loading the library to the end of its report.
#include "tests/bench/child.h"
#include "tests/bench/parts.h"
#include "tests/support/tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
  ROUNDS = 5
};

static kokkos_tool tool;

static void live_allocations(size_t count) {
  kp_space_handle space = space_named("Host");
  for (size_t i = 1; i <= count; i++) {
    tool.allocate(space, "particle", fake_address(i * 192), 64);
  }
  for (size_t i = 1; i <= count; i++) {
    tool.deallocate(space, "particle", fake_address(i * 192), 64);
  }
}

static void allocate_and_free(size_t count) {
  kp_space_handle space = space_named("Host");
  for (size_t i = 1; i <= count; i++) {
    tool.allocate(space, "temporary", fake_address(i * 192), 64);
    tool.deallocate(space, "temporary", fake_address(i * 192), 64);
  }
}

static void distinct_labels(size_t count) {
  for (size_t i = 0; i < count; i++) {
    char label[48];
    (void)snprintf(label, sizeof label, "kernel number %zu", i);
    uint64_t id;
    tool.begin_for(label, OPENMP, &id);
    tool.end_for(id);
  }
}

typedef struct {
  void (*events)(size_t count);
  size_t count;
} whole_run;

static void play(const void *context) {
  const whole_run *run = context;
  if (!tool_load(&tool, KP_LIBRARY)) {
    abort();
  }
  tool_start(&tool, NULL);
  run->events(run->count);
  tool.finalize();
}

static void compare(const char *title, void (*events)(size_t), size_t few, size_t many) {
  cost best[2] = {0};
  for (int round = 0; round < ROUNDS; round++) {
    for (size_t i = 0; i < 2; i++) {
      cost c = cost_of(play, &(whole_run){events, i ? many : few});
      best[i] = round && best[i].ms < c.ms ? best[i] : c;
    }
  }
  (void)fprintf(
      results,
      "%-20s %9zu: %7.1f ms %6.1f MiB   %9zu: %7.1f ms %6.1f MiB   time %5.1fx  memory %5.2fx\n",
      title, few, best[0].ms, best[0].peak_rss_mib, many, best[1].ms, best[1].peak_rss_mib,
      best[1].ms / best[0].ms, best[1].peak_rss_mib / best[0].peak_rss_mib);
}

static double peak_rss_mib(void) {
  struct rusage usage = {0};
  getrusage(RUSAGE_SELF, &usage);
  return (double)usage.ru_maxrss / 1024;
}

// Measured inside the child, which leaves out the fork and what the process had before.
static void play_short_run(const void *shared) {
  cost *added = (cost *)shared;
  double before_mib = peak_rss_mib();
  double start = now_ns();
  play(&(whole_run){distinct_labels, 100});
  *added = (cost){(now_ns() - start) / 1e6, peak_rss_mib() - before_mib};
}

static void time_short_run(void) {
  cost *added =
      mmap(NULL, sizeof *added, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  cost best = {0};
  for (int round = 0; round < 10 * ROUNDS && added != MAP_FAILED; round++) {
    unlink("profile.json");
    unlink("profile.txt");
    cost_of(play_short_run, added);
    best = round && best.ms < added->ms ? best : *added;
  }
  (void)fprintf(results, "\nloading, 100 kernels and finalize take %.1f ms and add %.2f MiB\n",
                best.ms, best.peak_rss_mib);
}

void bench_scale(const contest *c) {
  (void)c;
  time_short_run();
  (void)fputs("\nwhole runs, with their peak RSS\n", results);
  compare("live allocations", live_allocations, 100000, 1000000);
  compare("allocate/free pairs", allocate_and_free, 100000, 10000000);
  compare("distinct labels", distinct_labels, 100, 1000000);
}
