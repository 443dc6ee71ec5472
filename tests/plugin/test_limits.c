// Past a limit the excess folds into "(other)", and totals stay exact.
#include "tests/support/scenario.h"

#include <pthread.h>
#include <stdio.h>

static void assert_partial(outcome o, const char *code) {
  assert_true(json_is_true(member(o.run, "partial")));
  assert_true(warning_count(o.profile, code) > 0);
  assert_contains(o.summary, "\nPartial: ");
}

static void names_at_the_limit(void) {
  static char name[(64 << 10) + 2];
  memset(name, 'x', 64 << 10);
  kernel(name, 1);
  name[64 << 10] = 'y';
  tool.push("r");
  kernel(name, 10);
  device_kernel(name, 100);
  allocate("Host", name, 1, 5);
  begin_copy("Host", name, "Host", "b", 7);
  tool.end_copy();
  tool.mark(name);
  tool.pop();
}

TEST(names_of_64_kib) {
  outcome o = play_traced(names_at_the_limit, NULL);
  assert_partial(o, "name_limit");
  assert_int_equal(strlen(string(json_array_get(member(o.profile, "kernels"), 1), "name")),
                   64 << 10);
  assert_field(named(o.profile, "kernels", "(other)"), "total_ns", 110);
  assert_field(node(o.profile, "r"), "self_ns", 0);
  assert_field(find_row(o.profile, "live", "label", "(other)"), "bytes", 5);
  assert_field(find_row(o.profile, "copies", "source", "(other)"), "bytes", 7);
  assert_field(named(o.profile, "marks", "(other)"), "count", 1);
}

static int depth;

static void nest_regions(void) {
  for (int i = 0; i < depth; i++) {
    tool.push("r");
    advance(1);
  }
  if (depth > 10000) {
    kernel("k", 5);
  }
  allocate("Host", "deep", 1, 1);
  for (int i = 0; i < depth; i++) {
    tool.pop();
  }
  kernel("after", 1);
}

TEST(depth_of_10000) {
  depth = 10000;
  outcome o = play(nest_regions, NULL);
  assert_true(json_is_false(member(o.run, "partial")));
  assert_field(named(o.profile, "regions", "r"), "total_ns", 10000);
  assert_int_equal(length(find_row(o.profile, "live", "label", "deep"), "path"), 64);
  depth = 300000;
  o = play(nest_regions, NULL);
  assert_partial(o, "depth_limit");
  assert_int_equal(length(o.profile, "warnings"), 1);
  assert_field(named(o.profile, "regions", "r"), "total_ns", 300005);
  assert_field(named(o.profile, "regions", "(other)"), "calls", 290000);
  assert_field(named(o.profile, "regions", "(other)"), "total_ns", 290005);
  assert_field(named(o.profile, "kernels", "(other)"), "total_ns", 5);
  assert_field(node(o.profile, "after"), "calls", 1);
  assert_in_range(length(o.profile, "tree"), 10001, 10005);
}

static int label_count;

static void distinct_labels(void) {
  tool.push("main");
  for (int i = 0; i < label_count; i++) {
    char label[32];
    (void)snprintf(label, sizeof label, "level %d", i); // Levels are no family.
    kernel(label, 2);
  }
  tool.pop();
}

TEST(a_million_distinct_labels_stay_within_the_cap) {
  label_count = 1000000;
  outcome o = play(distinct_labels, WITH("KP_MAX_MEMORY=16M"));
  assert_partial(o, "memory_limit");
  assert_exactly(sum_of(o.profile, "kernels", "calls"), 1e6);
  assert_exactly(sum_of(o.profile, "kernels", "total_ns"), 2e6);
  assert_field(node(o.profile, "main"), "self_ns", 0);
  assert_between(number(node(o.profile, "main>(other)"), "calls"), 1, 995000);
  assert_between(number(o.run, "tool_bytes"), 8 << 20, 16 << 20);
}

static void numbered_steps(void) {
  for (int i = 0; i < label_count; i++) {
    char label[32];
    (void)snprintf(label, sizeof label, "step %d", i);
    tool.push(label);
    kernel("nrm2", 2);
    (void)snprintf(label, sizeof label, "buffer_%d", i);
    allocate("Host", label, 1, 8);
    begin_copy("Host", label, "Host", "source", 8);
    tool.end_copy();
    deallocate("Host", label, 1, 8);
    tool.pop();
  }
  kernel("output 1", 3);
  kernel("output 2", 3);
}

TEST(near_the_cap_families_fold_before_anything_is_lost) {
  label_count = 20000;
  outcome o = play(numbered_steps, WITH("KP_MAX_MEMORY=4M", "KP_LOG=trace",
                                        "KP_LOG_FILTER=step 1999", "KP_SNAPSHOT=off"));
  assert_true(json_is_false(member(o.run, "partial")));
  assert_lacks(run_file("out.json"), "(other)");
  assert_field(named(o.profile, "kernels", "nrm2"), "calls", 20000);
  assert_field(named(o.profile, "kernels", "output 2"), "total_ns", 3);
  assert_field(named(o.profile, "regions", "step 17"), "calls", 1);
  assert_between(number(named(o.profile, "regions", "step N"), "calls"), 19000, 19990);
  assert_exactly(sum_of(o.profile, "regions", "total_ns"), 40000);
  assert_exactly(sum_of(o.profile, "copies", "bytes"), 160000);
  assert_non_null(find_row(o.profile, "copies", "destination", "buffer_N"));
  assert_contains(o.err, "new names that differ only in a number share a row such as \"step N\"");
  assert_int_equal(occurrences(run_file("trace"), "push_profile_region/step 1999"), 11);
  label_count = 100;
  o = play(numbered_steps, WITH("KP_MAX_MEMORY=4M"));
  assert_int_equal(length(o.profile, "regions"), 100);
  assert_int_equal(length(o.profile, "warnings"), 0);
}

static void lone_names_among_families(void) {
  numbered_steps();
  char label[32];
  for (int i = 0; i < 50 * 10; i++) {
    (void)snprintf(label, sizeof label, "pack_%c%c %d", 'a' + i % 10, 'a' + i / 10 % 5, i);
    kernel(label, 1);
  }
  for (int i = 0; i < 100; i++) {
    (void)snprintf(label, sizeof label, "norm_%c%c 2", 'a' + i % 10, 'a' + i / 10);
    kernel(label, 1);
  }
}

TEST(near_the_cap_a_lone_numbered_name_is_not_taken_for_a_family) {
  label_count = 20000;
  outcome o = play(lone_names_among_families, WITH("KP_MAX_MEMORY=16M", "KP_SNAPSHOT=off"));
  assert_true(json_is_false(member(o.run, "partial")));
  char label[32];
  for (int i = 0; i < 100; i++) {
    (void)snprintf(label, sizeof label, "norm_%c%c 2", 'a' + i % 10, 'a' + i / 10);
    assert_field(named(o.profile, "kernels", label), "calls", 1);
    (void)snprintf(label, sizeof label, "pack_%c%c N", 'a' + i % 10, 'a' + i / 10 % 5);
    assert_field(named(o.profile, "kernels", label), "calls", 2);
  }
}

static void mostly_filtered(void) {
  distinct_labels();
  tool.push("late");
  uint64_t id = begin("level 0");
  fence("inside", 1);
  end(id);
  kernel("wanted", 5);
  tool.pop();
}

TEST(filtered_kernels_leave_the_cap_to_the_others) {
  label_count = 20000;
  outcome o = play(mostly_filtered, WITH("KP_MAX_MEMORY=2M", "KP_FILTER=wanted"));
  assert_int_equal(length(o.profile, "warnings"), 0);
  assert_field(o.run, "filtered_launches", 20001);
  assert_field(node(o.profile, "late>wanted"), "total_ns", 5);
  assert_field(node(o.profile, "late>inside"), "calls", 1);
  assert_int_equal(length(o.profile, "kernels"), 1);
}

enum {
  THREADS = 256
};

static pthread_barrier_t all_alive;

static void *three_hundred_names(void *unused) {
  for (int i = 0; i < 300; i++) {
    char label[160];
    (void)snprintf(label, sizeof label, "%0100d solver::apply_%d", 0, i);
    kernel(label, 0);
  }
  pthread_barrier_wait(&all_alive);
  return unused;
}

static void many_threads(void) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&all_alive, NULL, THREADS);
  for (size_t i = 0; i < THREADS; i++) {
    require(pthread_create(&threads[i], NULL, three_hundred_names, NULL) == 0);
  }
  for (size_t i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
  }
}

TEST(hundreds_of_threads_and_names_fit_in_the_default) {
  outcome o = play(many_threads, WITH("KP_SNAPSHOT=off"));
  assert_int_equal(length(o.profile, "warnings"), 0);
  assert_int_equal(length(o.profile, "kernels"), 300);
  assert_exactly(sum_of(o.profile, "kernels", "calls"), THREADS * 300);
}

static void many_live_allocations(void) {
  for (uintptr_t i = 1; i <= 100000; i++) {
    allocate("Host", "v", i, i % 3);
  }
  for (uintptr_t i = 1; i <= 100000; i++) {
    deallocate("Host", "v", i, i % 3);
  }
}

TEST(allocations_past_the_cap_are_still_counted) {
  outcome o = play(many_live_allocations, WITH("KP_MAX_MEMORY=1M"));
  assert_partial(o, "memory_limit");
  const json_t *host = named(o.profile, "spaces", "Host");
  assert_field(host, "dead_objects", 100000);
  assert_field(host, "dead_bytes", 100000);
  assert_field(host, "peak_bytes", sum_of(host, "at_peak", "bytes"));
  assert_int_equal(length(o.profile, "warnings"), 1);
}

static int rounds;

static void the_same_over_and_over(void) {
  for (int i = 0; i < rounds; i++) {
    uint32_t section;
    tool.push("step");
    tool.create_section("s", &section);
    tool.start_section(section);
    allocate("Host", "v", 1 + (uintptr_t)i, 8);
    kernel("k", 100 + (uint64_t)i % 100);
    begin_copy("Host", "a", "Host", "b", 8);
    tool.end_copy();
    deallocate("Host", "v", 1 + (uintptr_t)i, 8);
    tool.stop_section(section);
    tool.destroy_section(section);
    tool.mark("m");
    tool.pop();
    tool.pop();
  }
}

TEST(memory_does_not_grow_with_the_number_of_events) {
  rounds = 100;
  double few_bytes = number(play(the_same_over_and_over, NULL).run, "tool_bytes");
  rounds = 100000;
  assert_field(play(the_same_over_and_over, NULL).run, "tool_bytes", few_bytes);
}

static uint64_t first_failure, last_failure;

static void *work(void *base_address) {
  static char long_label[5000];
  memset(long_label, 'x', sizeof long_label - 1);
  for (int i = 0; i < 40; i++) {
    tool.push("r");
  }
  for (uintptr_t i = 0; i < 100; i++) {
    char label[32];
    uint32_t section;
    (void)snprintf(label, sizeof label, "ns::F<Kokkos::Serial, %zu>", (size_t)i);
    kernel(label, 1);
    kernel("varies", UINT64_C(1) << i % 30);
    allocate("Host", label, (uintptr_t)base_address + i + 1, 1);
    begin_copy("Host", label, "Host", i % 10 ? "source" : long_label, 1);
    tool.end_copy();
    tool.create_section(label, &section);
    tool.mark(label);
  }
  for (int i = 0; i < 40; i++) {
    tool.pop();
  }
  return NULL;
}

static void work_with_failing_maps(void) {
  fake.maps = 0;
  fake.first_failing_map = first_failure;
  fake.last_failing_map = last_failure;
  start_with_fake_clock();
  work(NULL);
  on_thread(work, &rounds);
  tool.finalize();
  fake.last_failing_map = 0;
  char maps[32];
  (void)snprintf(maps, sizeof maps, "{\"count\":%zu}", (size_t)fake.maps);
  write_file("maps.json", maps);
}

static void fail_maps(uint64_t first, uint64_t last) {
  first_failure = first;
  last_failure = last;
  outcome o = run_function(work_with_failing_maps, WITH("KP_LOG=trace", "KP_STACKS=on"));
  assert_exactly(sum_of(o.profile, "kernels", "calls"), 400);
  assert_exactly(sum_of(o.profile, "regions", "calls"), 80);
  assert_exactly(sum_of(o.profile, "marks", "count"), 200);
  assert_field(named(o.profile, "spaces", "Host"), "live_bytes", 200);
  assert_true(!find_row(o.profile, "marks", "name", "(other)") ||
              json_is_true(member(o.run, "partial")));
  assert_non_null(o.summary);
}

TEST(each_mapping_may_fail_alone_or_with_all_after_it) {
  fail_maps(0, 0);
  uint64_t count = (uint64_t)number(run_json("maps.json"), "count");
  assert_in_range(count, 20, 500);
  for (uint64_t n = 1; n <= count; n++) {
    fail_maps(n, n);
    fail_maps(n, UINT64_MAX);
  }
}

RUN_TESTS(T(names_of_64_kib), T(depth_of_10000), T(a_million_distinct_labels_stay_within_the_cap),
          T(near_the_cap_families_fold_before_anything_is_lost),
          T(near_the_cap_a_lone_numbered_name_is_not_taken_for_a_family),
          T(filtered_kernels_leave_the_cap_to_the_others),
          T(hundreds_of_threads_and_names_fit_in_the_default),
          T(allocations_past_the_cap_are_still_counted),
          T(memory_does_not_grow_with_the_number_of_events),
          T(each_mapping_may_fail_alone_or_with_all_after_it))
