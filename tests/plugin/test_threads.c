#include "tests/support/scenario.h"

#include <pthread.h>
#include <stdio.h>

enum {
  THREADS = 4
};

static pthread_barrier_t barrier;
static int launches;

static void *launch(void *argument) {
  uintptr_t index = *(uintptr_t *)argument;
  char own[32];
  (void)snprintf(own, sizeof own, "own %zu", (size_t)index);
  uint32_t section;
  tool.create_section("section", &section);
  tool.push("worker");
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < launches; i++) {
    kernel_on(i % 100 ? OPENMP : CUDA, i % 100 ? "shared" : own, 0);
    if (i % 100 == 0) {
      tool.start_section(section);
      allocate("Host", "buffer", index + 1, 8);
      tool.mark("mark");
      deallocate("Host", "buffer", index + 1, 8);
      tool.stop_section(section);
    }
  }
  tool.pop();
  return NULL;
}

static void four_threads(void) {
  pthread_t threads[THREADS];
  uintptr_t indices[THREADS];
  pthread_barrier_init(&barrier, NULL, THREADS);
  for (uintptr_t i = 0; i < THREADS; i++) {
    indices[i] = i;
    require(pthread_create(&threads[i], NULL, launch, &indices[i]) == 0);
  }
  for (size_t i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
  }
}

TEST(four_threads_give_exact_counts) {
  launches = 100000;
  outcome o = play_in_real_time(four_threads, NULL);
  assert_exactly(sum_of(o.profile, "kernels", "calls"), 400000);
  assert_field(node(o.profile, "worker>shared"), "calls", 396000);
  assert_field(node(o.profile, "worker>own 3"), "calls", 1000);
  assert_field(node(o.profile, "worker"), "calls", THREADS);
  assert_field(named(o.profile, "sections", "section"), "calls", 4000);
  assert_field(named(o.profile, "spaces", "Host"), "dead_objects", 4000);
  assert_field(named(o.profile, "marks", "mark"), "count", 4000);
  assert_field(o.run, "threads", THREADS + 1);
  assert_contains(o.summary, "summed over 4 threads");
}

static void assert_whole_lines(const char *trace) {
  size_t lines = THREADS * (2 + 2 * (size_t)launches + 4 * (size_t)launches / 100);
  assert_int_equal(occurrences(trace, "[kokkos_kernel_logger]> "), lines);
  assert_int_equal(occurrences(trace + 1, "\n[thread ") + (*trace == '['), lines);
}

TEST(lines_of_different_threads_never_mix) {
  launches = 2000;
  assert_whole_lines(play_in_real_time(four_threads, WITH("KP_LOG=stderr")).err);
  play_in_real_time(four_threads, WITH("KP_LOG=trace"));
  assert_whole_lines(run_file("trace"));
}

static void *one_kernel(void *unused) {
  kernel("k", 1);
  return unused;
}

static void threads_come_and_go(void) {
  for (int i = 0; i < launches; i++) {
    on_thread(one_kernel, NULL);
  }
}

TEST(memory_does_not_grow_with_threads_that_are_gone) {
  launches = 2;
  double few_bytes = number(play(threads_come_and_go, NULL).run, "tool_bytes");
  launches = 2000;
  outcome o = play(threads_come_and_go, NULL);
  assert_field(o.run, "tool_bytes", few_bytes);
  assert_field(o.run, "threads", 2001);
  assert_field(node(o.profile, "k"), "total_ns", 2000);
}

RUN_TESTS(T(four_threads_give_exact_counts), T(lines_of_different_threads_never_mix),
          T(memory_does_not_grow_with_threads_that_are_gone))
