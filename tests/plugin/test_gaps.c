// Time outside kernels.
#include "tests/support/scenario.h"

#include <stdio.h>

static const json_t *gap(const json_t *profile, const char *after, const char *before) {
  const json_t *gaps = member(profile, "gaps");
  for (size_t i = 0; i < json_array_size(gaps); i++) {
    const json_t *row = json_array_get(gaps, i);
    const char *a = json_string_value(member(row, "after"));
    const char *b = json_string_value(member(row, "before"));
    if (strcmp(a ? a : "start", after) == 0 && strcmp(b ? b : "end", before) == 0) {
      return row;
    }
  }
  fail_msg("no gap between %s and %s", after, before);
  return NULL;
}

static void assert_adds_up(outcome o) {
  assert_field(o.run, "wall_ns",
               number(o.run, "kernel_ns") + sum_of(o.profile, "gaps", "total_ns"));
}

static void alternating(void) {
  advance(7);
  for (int i = 0; i < 10; i++) {
    tool.push(i % 2 ? "odd" : "even");
    kernel("a", 100);
    fence("wait", 3);
    uint64_t id = begin("b");
    advance(1);
    kernel("nested", 5);
    end(id);
    tool.pop();
    advance(50);
  }
}

TEST(gaps_are_summed_by_the_kernels_on_either_side) {
  outcome o = play(alternating, NULL);
  assert_field(gap(o.profile, "start", "a"), "total_ns", 7);
  assert_field(gap(o.profile, "a", "b"), "total_ns", 30);
  assert_field(gap(o.profile, "b", "a"), "total_ns", 450);
  assert_field(gap(o.profile, "b", "a"), "calls", 9);
  assert_field(gap(o.profile, "b", "end"), "total_ns", 50);
  assert_int_equal(length(o.profile, "gaps"), 4);
  assert_adds_up(o);
  assert_string_equal(row_with(o.summary, "(the end)"), "b (the end) 50 ns 3.1 1");
}

static void alternating_with_slow_tool(void) {
  fake.write_ns = 1000;
  fake.proc_ns = 300;
  alternating();
  begin("throws");
  alternating();
}

TEST(they_add_up_with_a_trace_snapshots_and_an_exception) {
  assert_adds_up(play_traced(alternating_with_slow_tool, NULL));
}

static void every_pair_then_a_long_wait(void) {
  uint64_t seed = 3;
  for (int i = 0; i < 100000; i++) {
    char label[16];
    (void)snprintf(label, sizeof label, "k%u", random_below(&seed, 300));
    kernel(label, 1);
    advance(2);
  }
  kernel("send", 1);
  advance(900000000);
  kernel("receive", 1);
}

TEST(their_number_is_bounded_but_a_late_long_one_shows) {
  outcome o = play(every_pair_then_a_long_wait, NULL);
  assert_in_range(length(o.profile, "gaps"), 1000, 8200);
  assert_field(gap(o.profile, "send", "receive"), "total_ns", 900000000);
  assert_between(number(gap(o.profile, "(other)", "(other)"), "calls"), 1, 100000);
  assert_adds_up(o);
}

RUN_TESTS(T(gaps_are_summed_by_the_kernels_on_either_side),
          T(they_add_up_with_a_trace_snapshots_and_an_exception),
          T(their_number_is_bounded_but_a_late_long_one_shows))
