// KP_SAMPLE and KP_FILTER, against the stand-in asynchronous device.
#include "tests/support/scenario.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
  STEPS = 5000
}; // Of four launches each.

static const char *const names[] = {"periodic", "log-normal", "rare stalls", "growing"};

// The same in every run, so that only the tool's seed differs.
static uint64_t duration_ns(size_t kernel, uint64_t step) {
  uint64_t state = step * KP_COUNT(names) + kernel;
  double u = (random_below(&state, 1 << 30) + 0.5) / (1 << 30);
  double v = (double)random_below(&state, 1 << 30) / (1 << 30);
  switch (kernel) {
  case 0:
    return step % 50 < 5 ? 9000 : 1000; // In step with a sampler that takes every 50th.
  case 1:
    return (uint64_t)(2000 * exp(sqrt(-2 * log(u)) * cos(2 * M_PI * v)));
  case 2:
    return u < 0.05 ? 40000 : 1000;
  default:
    return 1000 + step;
  }
}

static void time_steps(void) {
  uint32_t section;
  tool.create_section("section", &section);
  for (uint64_t step = 0; step < STEPS; step++) {
    tool.push("step");
    tool.start_section(section);
    for (size_t i = 0; i < KP_COUNT(names); i++) {
      device_kernel(names[i], duration_ns(i, step));
    }
    tool.stop_section(section);
    tool.pop();
  }
}

static bool covers(const json_t *row, double true_ns) {
  assert_field(row, "calls", STEPS);
  assert_true(json_is_true(member(row, "estimated")));
  assert_between(number(row, "margin_ns"), 1, 1.5 * true_ns);
  return fabs(number(row, "total_ns") - true_ns) <= number(row, "margin_ns");
}

TEST(few_fences_and_an_interval_that_holds) {
  double true_ns[KP_COUNT(names) + 1] = {0};
  for (size_t i = 0; i < KP_COUNT(names); i++) {
    for (uint64_t step = 0; step < STEPS; step++) {
      true_ns[i] += (double)duration_ns(i, step);
    }
    true_ns[KP_COUNT(names)] += true_ns[i];
  }
  double all_fences = number(play(time_steps, WITH("KP_SNAPSHOT=off")).run, "tool_fences");
  assert_between(all_fences, 12 * STEPS - 2, 12 * STEPS);
  unsigned covered[KP_COUNT(true_ns)] = {0};
  double sums[KP_COUNT(true_ns)] = {0};
  for (int seed = 1; seed <= 100; seed++) {
    char setting[32];
    (void)snprintf(setting, sizeof setting, "KP_SAMPLE_SEED=%d", seed);
    outcome o = play(time_steps, WITH("KP_SAMPLE=50", setting, "KP_SNAPSHOT=off"));
    assert_between(number(o.run, "tool_fences"), 0.015 * all_fences, 0.025 * all_fences);
    for (size_t i = 0; i < KP_COUNT(true_ns); i++) {
      const json_t *row = i < KP_COUNT(names) ? named(o.profile, "kernels", names[i])
                                              : named(o.profile, "sections", "section");
      covered[i] += covers(row, true_ns[i]);
      sums[i] += number(row, "total_ns");
    }
  }
  for (size_t i = 0; i < KP_COUNT(true_ns); i++) {
    print_message("%s: covered in %u of 100\n", i < KP_COUNT(names) ? names[i] : "section",
                  covered[i]);
    assert_in_range(covered[i], 90, 100);
    assert_between(sums[i] / 100, 0.92 * true_ns[i], 1.08 * true_ns[i]);
  }
}

enum {
  PLACES = 25,
  STEPS_IN_PLACES = 1000
};

static void one_kernel_in_many_places(void) {
  for (uint64_t step = 0; step < STEPS_IN_PLACES; step++) {
    for (int place = 0; place < PLACES; place++) {
      tool.push((char[]){(char)('a' + place), '\0'});
      kernel("k", step % 2 ? 3000 : 1000);
      tool.pop();
    }
  }
}

// Their margins add up as if independent, so they must not all choose the same steps.
TEST(the_interval_holds_for_a_kernel_that_runs_in_many_places) {
  unsigned covered = 0;
  for (int seed = 1; seed <= 20; seed++) {
    char setting[32];
    (void)snprintf(setting, sizeof setting, "KP_SAMPLE_SEED=%d", seed);
    outcome o = play(one_kernel_in_many_places, WITH("KP_SAMPLE=10", setting, "KP_SNAPSHOT=off"));
    const json_t *row = named(o.profile, "kernels", "k");
    covered += fabs(number(row, "total_ns") - 2000.0 * PLACES * STEPS_IN_PLACES) <=
               number(row, "margin_ns");
  }
  assert_in_range(covered, 18, 20);
}

static void slow_start(void) {
  tool.push("once");
  for (int i = 0; i < 1000; i++) {
    tool.push("step");
    device_kernel("many", i < 2 ? 1000000 : 100);
    begin_copy("Cuda", "a", "Host", "b", 8);
    device_enqueue(30);
    tool.end_copy();
    tool.pop();
  }
  for (int i = 0; i < 10; i++) {
    device_kernel("few", i ? 100 : 1000000);
  }
  device_kernel("single", 7);
  tool.pop();
}

TEST(a_slow_first_launch_is_not_multiplied) {
  outcome o = play(slow_start, WITH("KP_SAMPLE=100"));
  const json_t *many = named(o.profile, "kernels", "many");
  assert_field(many, "calls", 1000);
  assert_field(many, "total_ns", 2000000 + 998 * 100);
  assert_field(many, "margin_ns", 0);
  assert_between(number(many, "timed_calls"), 11, 12);
  assert_field(named(o.profile, "kernels", "few"), "total_ns", 1000000 + 9 * 100);
  assert_field(named(o.profile, "regions", "step"), "total_ns", 2000000 + 998 * 100 + 1000 * 30);
  assert_field(find_row(o.profile, "copies", "destination", "a"), "total_ns", 1000 * 30);
  assert_field(find_row(o.profile, "copies", "destination", "a"), "bytes", 8000);
  assert_null(json_object_get(named(o.profile, "kernels", "single"), "estimated"));
  assert_null(json_object_get(named(o.profile, "regions", "once"), "estimated"));
  assert_field(o.run, "kernel_ns", sum_of(o.profile, "kernels", "total_ns"));
  assert_field(o.run, "sample", 100);
  assert_int_equal(length(o.profile, "gaps"), 0);
  assert_contains(row_with(o.summary, "  many  "), "~2.10 ms");
}

// As in Kokkos, a reduction and a plain copy wait for all that was launched before them.
static void steps_that_wait(void) {
  device_kernel("first", 1);
  for (int i = 0; i < 1000; i++) {
    tool.push("step");
    device_kernel("long", 5000);
    uint64_t id;
    tool.begin_reduce("dot", CUDA, &id);
    device_enqueue(10);
    fence("for the result", 0);
    tool.end_reduce(id);
    device_kernel("long", 5000);
    begin_copy("Host", "a", "Cuda", "b", 8);
    fence("before the copy", 0);
    advance(30);
    tool.end_copy();
    device_kernel("long", 5000);
    fence("the program's", 0);
    tool.pop();
  }
}

TEST(a_fence_that_waits_for_untimed_launches_does_not_count_them_again) {
  outcome o = play(steps_that_wait, WITH("KP_SAMPLE=50"));
  assert_field(named(o.profile, "kernels", "long"), "total_ns", 3000 * 5000);
  assert_field(named(o.profile, "kernels", "dot"), "total_ns", 1000 * 10);
  assert_field(node(o.profile, "step>a <- b"), "total_ns", 1000 * 30);
  assert_field(named(o.profile, "regions", "step"), "total_ns", 1000 * 15040);
}

static void host_steps(void) {
  for (int i = 0; i < 100; i++) {
    tool.push("step");
    kernel("k", 10);
    tool.pop();
  }
}

TEST(regions_that_need_no_fence_stay_exact_and_all_is_traced) {
  outcome o = play_traced(host_steps, WITH("KP_SAMPLE=10"));
  assert_field(named(o.profile, "regions", "step"), "timed_calls", 100);
  assert_field(named(o.profile, "kernels", "k"), "total_ns", 1000);
  assert_between(number(named(o.profile, "kernels", "k"), "estimated_calls"), 88, 89);
  assert_int_equal(occurrences(o.err, "kokkosp_end_parallel_for"), 100);
  assert_contains(play(host_steps, WITH("KP_SAMPLE=0")).err, "whole number, at least 1");
}

static uint32_t uneven_device;

// The first two launches say little of the rest, and no other is likely to be timed.
static void uneven_launches(void) {
  for (int i = 0; i < 10; i++) {
    advance(100);
    (uneven_device == CUDA ? device_kernel_on : kernel_on)(uneven_device, "k", i < 2 ? 1000 : 50);
  }
}

TEST(the_headline_is_measured_on_a_host_and_has_a_margin_on_a_device) {
  uneven_device = OPENMP;
  outcome o = play(uneven_launches, WITH("KP_SAMPLE=1000000"));
  assert_field(named(o.profile, "kernels", "k"), "total_ns", 10 * 1000);
  assert_field(o.run, "kernel_ns", 2 * 1000 + 8 * 50);
  assert_field(o.run, "wall_ns", 2400 + sum_of(o.profile, "gaps", "total_ns"));
  assert_contains(o.summary, "measured gaps");

  uneven_device = CUDA;
  o = play(uneven_launches, WITH("KP_SAMPLE=1000000"));
  assert_field(named(o.profile, "kernels", "k"), "margin_ns", 8000);
  assert_contains(o.summary, "+/- 8.00 us.");
}

static void wanted_and_unwanted(void) {
  for (int i = 0; i < 3; i++) {
    device_kernel("noise", 5000);
    device_kernel("solve fast", 10);
    uint64_t id = begin("host noise");
    unsigned before = tool_fences;
    tool.push("inside");
    tool.pop();
    require(tool_fences == before);
    advance(70);
    end(id);
  }
}

TEST(the_filter_leaves_out_kernels_but_keeps_the_guard) {
  outcome o = play_traced(wanted_and_unwanted, WITH("KP_FILTER=^solve|other"));
  assert_int_equal(length(o.profile, "kernels"), 1);
  assert_field(node(o.profile, "solve fast"), "total_ns", 30);
  assert_field(node(o.profile, "inside"), "calls", 3);
  assert_field(o.run, "kernel_ns", 30);
  assert_field(o.run, "tool_fences", 6);
  assert_field(o.run, "filtered_launches", 6);
  assert_int_equal(length(o.profile, "warnings"), 0);
  assert_lacks(o.err, "noise");
  assert_contains(line_with(o.summary, "KP_FILTER"), "6 launches");
}

RUN_TESTS(T(few_fences_and_an_interval_that_holds),
          T(the_interval_holds_for_a_kernel_that_runs_in_many_places),
          T(a_slow_first_launch_is_not_multiplied),
          T(a_fence_that_waits_for_untimed_launches_does_not_count_them_again),
          T(regions_that_need_no_fence_stay_exact_and_all_is_traced),
          T(the_headline_is_measured_on_a_host_and_has_a_margin_on_a_device),
          T(the_filter_leaves_out_kernels_but_keeps_the_guard))
