// What a second launching thread costs each of the two.
#include "tests/bench/child.h"
#include "tests/bench/parts.h"
#include "tests/bench/rounds.h"

#include <pthread.h>
#include <stdlib.h>

// With a copy of the library each, threads share nothing but the machine.
enum {
  ALONE,
  SHARED,
  SEPARATE,
  WAYS,
};

static kokkos_tool tools[2];
static pthread_barrier_t turns;
static double best[2][WAYS];
static int running;

// Only a round that ran wholly beside the other thread's counts.
static void take_turn(int thread, int way) {
  const kokkos_tool *tool = &tools[way == SEPARATE ? thread : 0];
  const workload work = {KERNELS, 32, false, 1 << 12};
  pthread_barrier_wait(&turns);
  __atomic_fetch_add(&running, 1, __ATOMIC_SEQ_CST);
  for (int round = 0; round < 16; round++) {
    bool together = __atomic_load_n(&running, __ATOMIC_SEQ_CST) == 2;
    double ns = time_round(tool, work);
    if (together && __atomic_load_n(&running, __ATOMIC_SEQ_CST) == 2) {
      best[thread][way] = best_of(best[thread][way], ns);
    }
  }
  __atomic_fetch_sub(&running, 1, __ATOMIC_SEQ_CST);
  for (int turn = 0; turn < 2; turn++) {
    pthread_barrier_wait(&turns);
    for (int round = 0; round < 8 && turn == thread; round++) {
      best[thread][ALONE] = best_of(best[thread][ALONE], time_round(&tools[0], work));
    }
  }
}

static void *take_turns(void *is_second) {
  for (int turn = 0; turn < 4 * ROUNDS; turn++) {
    take_turn(is_second != NULL, SHARED + turn % 2);
  }
  return NULL;
}

void bench_threads(const contest *c) {
  start_tool(&tools[0], c->tools[1]);
  start_copy_of_kp(&tools[1], "KP_LOG", "off");
  pthread_t thread;
  if (pthread_barrier_init(&turns, NULL, 2) || pthread_create(&thread, NULL, take_turns, &turns)) {
    abort();
  }
  take_turns(NULL);
  pthread_join(thread, NULL);
  (void)fputs("\ntwo threads launching at once, over one alone\n", results);
  for (int t = 0; t < 2; t++) {
    (void)fprintf(results, "thread %-21d%8.1f ns %6.2fx (with a library each: %.2fx)\n", t,
                  best[t][SHARED], best[t][SHARED] / best[t][ALONE],
                  best[t][SEPARATE] / best[t][ALONE]);
  }
}
