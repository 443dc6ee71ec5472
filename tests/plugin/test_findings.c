// The findings about time. Those about memory are tested with their subjects.
#include "tests/support/scenario.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#define MS UINT64_C(1000000)

static void healthy(void) {
  for (int i = 0; i < 20000; i++) {
    kernel("tiny, but rare for the run's length", 1000);
    kernel("large", MS);
    begin_copy("Cuda", "d", "Host", "h", 8);
    advance(MS / 10);
    tool.end_copy();
  }
}

TEST(a_healthy_run_has_none) {
  assert_lacks(play(healthy, NULL).summary, "Findings");
}

static void tiny(void) {
  for (int i = 0; i < 20000; i++) {
    kernel("axpy", 2000);
  }
}

TEST(many_tiny_kernels) {
  assert_contains(play(tiny, NULL).summary,
                  "\nFindings\n  tiny       20,000 launches are of kernels under 10 us, above all "
                  "\"axpy\". Fuse them");
}

static void tiny_views(void) {
  for (int i = 0; i < 20000; i++) {
    kernel("Kokkos::View::initialization [neighbours] via memset", 2000);
  }
}

TEST(the_initialisation_of_views_is_not_to_be_fused) {
  const char *summary = play(tiny_views, NULL).summary;
  assert_contains(summary, "20,000 launches");
  assert_lacks(summary, "Fuse them");
}

static void waits(void) {
  for (int i = 0; i < 10; i++) {
    kernel("pack", MS / 2);
    advance(9 * MS);
    kernel("unpack", MS / 2);
  }
}

TEST(one_dominant_gap) {
  assert_contains(
      play(waits, NULL).summary,
      "  gap        90.0 ms (90.0%) passes outside kernels between \"pack\" and \"unpack\".");
}

static void slow_terminal(void) {
  fake.write_ns = 10 * MS;
  for (int i = 0; i < 10; i++) {
    kernel("k", MS);
  }
}

TEST(a_gap_that_the_trace_made_is_none) {
  assert_lacks(play_traced(slow_terminal, NULL).summary, "Findings");
}

static void light_and_heavy(void) {
  for (int i = 0; i < 10; i++) {
    kernel("light", MS);
    kernel("heavy", 9 * MS);
  }
}

TEST(a_gap_that_the_filter_made_is_none) {
  assert_lacks(play(light_and_heavy, WITH("KP_FILTER=light")).summary, "Findings");
}

static void copies(void) {
  kernel("k", 60 * MS);
  begin_copy("Cuda", "d", "Host", "h", 8);
  advance(40 * MS);
  tool.end_copy();
}

TEST(copy_bound) {
  assert_contains(play(copies, NULL).summary,
                  "  copies     Deep copies take 40.0 ms (40.0%), above all into \"d\".");
}

static const char *schedstat_at_the_end;

static long preemptions(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nivcsw;
}

// Giving way to a thread on the same core counts as being preempted.
static void *give_way(void *goal) {
  while (preemptions() < *(long *)goal) {
    sched_yield();
  }
  return NULL;
}

static void shares_a_core(void) {
  fake.schedstat = "../schedstat";
  write_file(fake.schedstat, "1 0 1\n");
  start_with_fake_clock();
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET((size_t)sched_getcpu(), &one);
  require(sched_setaffinity(0, sizeof one, &one) == 0);
  long goal = preemptions() + 100;
  pthread_t rival;
  require(pthread_create(&rival, NULL, give_way, &goal) == 0);
  give_way(&goal);
  pthread_join(rival, NULL);
  kernel("k", 1000 * MS);
  write_file(fake.schedstat, schedstat_at_the_end);
  tool.finalize();
}

TEST(a_contended_machine) {
  schedstat_at_the_end = "1 400000000 1\n";
  assert_contains(line_with(run_function(shares_a_core, NULL).summary, "  contended  "),
                  "times and waited 400 ms for a core");
  schedstat_at_the_end = "1 1000000 1\n";
  assert_lacks(run_function(shares_a_core, NULL).summary, "Findings");
}

RUN_TESTS(T(a_healthy_run_has_none), T(many_tiny_kernels),
          T(the_initialisation_of_views_is_not_to_be_fused), T(one_dominant_gap),
          T(a_gap_that_the_trace_made_is_none), T(a_gap_that_the_filter_made_is_none),
          T(copy_bound), T(a_contended_machine))
