// Events that do not pair up: one counted warning, and right figures for everything else.
#include "tests/support/scenario.h"

#include <pthread.h>

static void assert_only_warning(outcome o, const char *code, double count, const char *words) {
  assert_int_equal(length(o.profile, "warnings"), 1);
  assert_exactly(warning_count(o.profile, code), count);
  assert_int_equal(occurrences(o.err, "kp: warning: "), 1);
  assert_contains(o.err, words);
  assert_contains(o.summary, "\nWarnings\n");
}

static void extra_pops(void) {
  tool.push("setup");
  advance(10);
  tool.pop();
  tool.pop();
  tool.pop();
  tool.push("solve");
  kernel("k", 5);
  tool.pop();
}

TEST(an_extra_pop_names_the_last_region_closed) {
  outcome o = play(extra_pops, NULL);
  assert_only_warning(o, "extra_pop", 2, "The last region closed was \"setup\"");
  assert_field(node(o.profile, "setup"), "total_ns", 10);
  assert_field(node(o.profile, "solve>k"), "total_ns", 5);
}

static void ends_without_begins(void) {
  tool.push("r");
  uint64_t id = begin("k");
  advance(5);
  tool.end_reduce(12345);
  tool.end_for(0);
  tool.end_fence(UINT64_MAX);
  tool.end_copy();
  advance(5);
  end(id);
  end(id);
  advance(1);
  tool.pop();
}

TEST(an_unknown_end_closes_nothing) {
  outcome o = play(ends_without_begins, NULL);
  assert_only_warning(o, "unknown_end", 5, "a kernel with the unknown id 12345");
  assert_field(node(o.profile, "r>k"), "total_ns", 10);
  assert_field(node(o.profile, "r"), "total_ns", 11);
}

static void region_left_open(void) {
  tool.push("main");
  kernel("k", 5);
  advance(2);
}

TEST(a_region_open_at_finalize_is_timed_up_to_then) {
  outcome o = play(region_left_open, NULL);
  assert_only_warning(o, "open_region", 1, "region \"main\" was still open at finalize");
  assert_field(node(o.profile, "main"), "total_ns", 7);
  assert_field(node(o.profile, "main"), "self_ns", 2);
  assert_string_equal(json_string_value(json_array_get(member(o.run, "in_flight"), 0)), "main");
}

static void throw_inside_a_region(void) {
  for (int step = 0; step < 3; step++) {
    tool.push("step");
    kernel("throws", 2);
    begin("throws");
    advance(1);
    kernel("after", 10);
    tool.pop();
  }
  kernel("outside", 100);
}

TEST(a_kernel_that_never_ends_keeps_no_children) {
  outcome o = play_traced(throw_inside_a_region, NULL);
  assert_only_warning(o, "never_ended", 3, "kernel \"throws\" began and never ended");
  const json_t *throws = node(o.profile, "step>throws");
  assert_field(throws, "calls", 6);
  assert_field(throws, "timed_calls", 3);
  assert_field(throws, "total_ns", 6);
  assert_field(node(o.profile, "step>after"), "total_ns", 30);
  assert_field(node(o.profile, "step"), "self_ns", 3);
  assert_field(node(o.profile, "outside"), "total_ns", 100);
  assert_int_equal(length(o.profile, "tree"), 4);
  assert_field(o.run, "kernel_ns", 136);
  assert_int_equal(occurrences(o.err, "\n[kokkos_kernel_logger]> kokkosp_pop"), 3);
}

static void throw_at_the_top(void) {
  begin("throws");
  for (int step = 0; step < 200; step++) {
    tool.push("step");
    kernel("after", 10);
    tool.pop();
  }
}

TEST(also_without_a_region_to_end_it) {
  outcome o = play(throw_at_the_top, NULL);
  assert_only_warning(o, "never_ended", 1, "\"throws\"");
  assert_true(json_is_null(member(node(o.profile, "throws"), "total_ns")));
  assert_field(node(o.profile, "step>after"), "calls", 200);
  assert_field(node(o.profile, "step"), "total_ns", 2000);
  assert_int_equal(length(o.profile, "tree"), 3);
  assert_field(o.run, "kernel_ns", 2000);
  assert_string_equal(row_with(o.summary, "throws"),
                      "throws for n/a n/a 1 n/a n/a n/a n/a n/a n/a");
}

static void throw_again_and_again(void) {
  for (int i = 0; i < 50000; i++) {
    begin("throws");
    kernel("after", 1);
  }
}

TEST(endless_exceptions_use_bounded_depth_and_memory) {
  outcome o = play(throw_again_and_again, NULL);
  assert_only_warning(o, "never_ended", 50000, "\"throws\"");
  assert_field(node(o.profile, "throws"), "calls", 50000);
  assert_field(node(o.profile, "after"), "total_ns", 50000);
  assert_int_equal(length(o.profile, "tree"), 2);
  assert_between(number(o.run, "tool_bytes"), 0, 4 << 20);
}

static void many_children_by_one_helper(void) {
  uint64_t outer = begin("outer");
  for (int i = 0; i < 200; i++) {
    uint64_t inner = begin("inner");
    advance(3);
    end(inner);
    advance(1);
  }
  end(outer);
}

TEST(a_kernel_wrongly_taken_for_dead_still_gets_its_time) {
  outcome o = play(many_children_by_one_helper, NULL);
  assert_field(named(o.profile, "kernels", "outer"), "total_ns", 800);
  assert_field(named(o.profile, "kernels", "inner"), "total_ns", 600);
  assert_field(o.run, "kernel_ns", 800);
  assert_int_equal(length(o.profile, "warnings"), 0);
}

static void copy_throws(void) {
  begin_copy("Host", "a", "Host", "wrong size", 8);
  for (int i = 0; i < 100; i++) {
    begin_copy("Host", "a", "Host", "b", 8);
    kernel("fill", 4);
    tool.end_copy();
    kernel("after", 1);
  }
}

TEST(a_copy_that_never_ends_keeps_no_children) {
  outcome o = play(copy_throws, NULL);
  assert_only_warning(o, "never_ended", 1, "copy \"a <- wrong size\" began and never ended");
  assert_field(node(o.profile, "a <- b>fill"), "total_ns", 400);
  assert_field(node(o.profile, "after"), "calls", 100);
  assert_int_equal(length(o.profile, "tree"), 4);
}

static void copy_throws_then_succeeds(void) {
  for (int step = 0; step < 3; step++) {
    tool.push("step");
    begin_copy("Host", "a", "Host", "b", 8);
    if (step) {
      fence("inside", 1);
      tool.end_copy();
    }
    kernel("work", 10);
    tool.pop();
  }
  begin_copy("Host", "only throws", "Host", "b", 8);
}

TEST(a_later_good_call_does_not_adopt_what_followed_a_dead_one) {
  outcome o = play(copy_throws_then_succeeds, NULL);
  assert_field(node(o.profile, "step>work"), "calls", 3);
  assert_field(node(o.profile, "step>a <- b"), "total_ns", 2);
  assert_field(node(o.profile, "step>a <- b>inside"), "calls", 2);
  assert_field(find_row(o.profile, "copies", "destination", "a"), "bytes", 16);
  assert_true(json_is_null(
      member(find_row(o.profile, "copies", "destination", "only throws"), "total_ns")));
}

static void throw_without_a_sign(void) {
  static uint64_t id; // Not on the stack, and never reused.
  tool.push("main");
  tool.begin_for("throws", SERIAL, &id);
  for (int i = 0; i < 2000; i++) {
    kernel("after", 1);
    advance(1);
  }
  tool.pop();
  device_kernel("fenced again", 7);
}

TEST(a_long_run_of_launches_is_a_sign_too) {
  outcome o = play_traced(throw_without_a_sign, NULL);
  assert_only_warning(o, "never_ended", 1, "\"throws\"");
  assert_contains(o.err, "\n  [kokkos_kernel_logger]> kokkosp_begin_parallel_for/after/2001\n");
  assert_field(node(o.profile, "main>after"), "calls", 2000);
  assert_field(node(o.profile, "fenced again"), "total_ns", 7);
}

static void region_outlives_kernel(void) {
  tool.push("main");
  for (int i = 0; i < 2; i++) {
    uint64_t id = begin("k");
    advance(10);
    tool.push("r");
    advance(10);
    end(id);
    advance(10);
    tool.pop();
    kernel("next", 1);
  }
  tool.pop();
}

TEST(a_region_may_outlast_the_kernel_that_pushed_it) {
  outcome o = play(region_outlives_kernel, NULL);
  assert_field(node(o.profile, "main>k"), "total_ns", 40);
  assert_field(node(o.profile, "main>k"), "self_ns", 20);
  assert_field(node(o.profile, "main>k>r"), "total_ns", 40);
  assert_field(node(o.profile, "main>next"), "calls", 2);
  assert_field(node(o.profile, "main"), "self_ns", 0);
  assert_int_equal(length(o.profile, "warnings"), 0);
}

static void sliding_overlap(void) {
  uint64_t previous = begin("k");
  for (int i = 0; i < 20000; i++) {
    advance(1);
    uint64_t next = begin("k");
    advance(1);
    end(previous);
    previous = next;
  }
  end(previous);
}

TEST(endless_overlap_does_not_deepen_the_tree) {
  outcome o = play(sliding_overlap, NULL);
  assert_field(named(o.profile, "kernels", "k"), "calls", 20001);
  assert_field(named(o.profile, "kernels", "k"), "sum_ns", 60000);
  assert_field(o.run, "kernel_ns", 40000);
  assert_in_range(length(o.profile, "tree"), 1, 2);
}

static void *end_it(void *id) {
  advance(10);
  end(*(uint64_t *)id);
  return NULL;
}

static void *begin_it(void *id) {
  *(uint64_t *)id = begin("its thread is gone");
  return NULL;
}

static void *end_last(void *id) {
  end_it(id);
  advance(1000);
  tool.finalize();
  return NULL;
}

static void ends_on_other_threads(void) {
  uint64_t id = begin("read later");
  on_thread(end_it, &id);
  advance(100);
  kernel("after", 1);
  on_thread(begin_it, &id);
  end_it(&id);
  id = begin("never read");
  on_thread(end_last, &id);
}

TEST(an_end_may_come_on_another_thread) {
  outcome o = play(ends_on_other_threads, NULL);
  assert_only_warning(o, "cross_thread_end", 3, "ended on another thread");
  assert_field(node(o.profile, "read later"), "total_ns", 10);
  assert_field(node(o.profile, "its thread is gone"), "total_ns", 10);
  assert_field(node(o.profile, "never read"), "total_ns", 10);
  assert_field(node(o.profile, "after"), "total_ns", 1);
  assert_field(o.run, "kernel_ns", 31);
}

static void *exit_with_a_region_open(void *unused) {
  tool.push("worker");
  advance(10);
  return unused;
}

static void thread_forgets_to_pop(void) {
  on_thread(exit_with_a_region_open, NULL);
  on_thread(exit_with_a_region_open, NULL);
  advance(100);
}

TEST(a_region_ends_with_its_thread) {
  outcome o = play(thread_forgets_to_pop, NULL);
  assert_only_warning(o, "open_region", 2, "still open when its thread exited");
  assert_field(node(o.profile, "worker"), "total_ns", 20);
  assert_int_equal(length(o.profile, "tree"), 1);
}

static void doubled_start(void) {
  uint32_t id;
  tool.create_section("s", &id);
  tool.start_section(id);
  advance(10);
  tool.start_section(id);
  advance(10);
  tool.stop_section(id);
  kernel("k", 1);
}

TEST(the_first_start_of_a_section_counts) {
  outcome o = play_traced(doubled_start, NULL);
  assert_only_warning(o, "section_restart", 1, "section \"s\" was started while it was running");
  assert_field(named(o.profile, "sections", "s"), "calls", 1);
  assert_field(named(o.profile, "sections", "s"), "total_ns", 20);
  assert_contains(o.err, "\n[kokkos_kernel_logger]> kokkosp_begin_parallel_for/k");
}

static void misused_sections(void) {
  uint32_t id;
  tool.start_section(77);
  tool.create_section("destroyed", &id);
  tool.stop_section(id);
  tool.start_section(id);
  advance(3);
  tool.destroy_section(id);
  tool.stop_section(id);
  tool.create_section("left", &id);
  tool.start_section(id);
  advance(4);
}

TEST(other_misuse_of_sections) {
  outcome o = play(misused_sections, NULL);
  assert_exactly(warning_count(o.profile, "unknown_section"), 2);
  assert_exactly(warning_count(o.profile, "section_stop"), 1);
  assert_exactly(warning_count(o.profile, "open_section"), 2);
  assert_field(named(o.profile, "sections", "destroyed"), "total_ns", 3);
  assert_field(named(o.profile, "sections", "left"), "total_ns", 4);
}

RUN_TESTS(T(a_later_good_call_does_not_adopt_what_followed_a_dead_one),
          T(a_long_run_of_launches_is_a_sign_too), T(an_extra_pop_names_the_last_region_closed),
          T(an_unknown_end_closes_nothing), T(a_region_open_at_finalize_is_timed_up_to_then),
          T(a_kernel_that_never_ends_keeps_no_children), T(also_without_a_region_to_end_it),
          T(endless_exceptions_use_bounded_depth_and_memory),
          T(a_kernel_wrongly_taken_for_dead_still_gets_its_time),
          T(a_copy_that_never_ends_keeps_no_children),
          T(a_region_may_outlast_the_kernel_that_pushed_it),
          T(endless_overlap_does_not_deepen_the_tree), T(an_end_may_come_on_another_thread),
          T(a_region_ends_with_its_thread), T(the_first_start_of_a_section_counts),
          T(other_misuse_of_sections))
