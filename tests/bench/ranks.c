// The real reduction, over simulated ranks.
#include "common/base/scratch.h"
#include "tests/bench/child.h"
#include "tests/bench/made_up.h"
#include "tests/bench/parts.h"
#include "tests/support/network.h"

#include <stdio.h>
#include <stdlib.h>

enum {
  ROWS = 1000,
  MOST_RANKS = 4096,
};

static kp_profile pattern;
static kp_profile profiles[MOST_RANKS];
static kp_scratch memories[MOST_RANKS];

// The ranks share their rows, which the reduction only reads.
static const kp_profile *profile_of(size_t rank, void *unused) {
  (void)unused;
  kp_profile *own = &profiles[rank];
  *own = pattern;
  kp_scratch_release(&memories[rank]);
  own->ranks = (kp_list){0};
  own->run.rank = (double)rank;
  if (!KP_LIST_ROW(kp_rank, &own->ranks, &memories[rank].arena, (double)rank, NULL, 1, 1)) {
    abort();
  }
  return own;
}

static bool check(kp_profile *merged, void *size) {
  return kp_profile_rank_count(merged) == *(size_t *)size && merged->rows.index.count == ROWS;
}

static void reduce(size_t size) {
  static simulated_rank outcomes[MOST_RANKS];
  static double first_ms;
  simulated_rank best = {.work_ns = INFINITY, .path_ns = INFINITY};
  for (int round = 0; round < 3; round++) {
    simulate_reduction(&(simulated_job){size, profile_of, check, NULL, &size}, outcomes);
    if (outcomes[0].verdict.result != KP_REDUCED) {
      abort();
    }
    simulated_rank most = {0};
    for (size_t rank = 0; rank < size; rank++) {
      most.work_ns = fmax(most.work_ns, outcomes[rank].work_ns);
      most.path_ns = fmax(most.path_ns, outcomes[rank].path_ns);
      best.received_bytes = fmax(best.received_bytes, outcomes[rank].received_bytes);
    }
    best.work_ns = fmin(best.work_ns, most.work_ns);
    best.path_ns = fmin(best.path_ns, most.path_ns);
  }
  first_ms = first_ms > 0 ? first_ms : best.work_ns / 1e6;
  (void)fprintf(
      results,
      "%5zu ranks: busiest works %5.1f ms (%4.2fx, %4.2f ms a level), receives %4.1f MiB; "
      "critical path %5.1f ms\n",
      size, best.work_ns / 1e6, best.work_ns / 1e6 / first_ms,
      best.work_ns / 1e6 / log2((double)size), best.received_bytes / (1 << 20), best.path_ns / 1e6);
}

void bench_ranks(const contest *c) {
  (void)c;
  (void)fputs("\nthe reduction, with 1,000 rows\n", results);
  kp_scratch memory;
  kp_scratch_init(&memory);
  make_up_profile(&pattern, &memory.arena, ROWS / 2, 0, MOST_RANKS);
  for (size_t size = 16; size <= MOST_RANKS; size *= 4) {
    reduce(size);
  }
}
