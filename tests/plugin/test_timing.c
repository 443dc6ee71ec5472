// Exact times, against the fake clock.
#include "tests/support/scenario.h"

#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

#define assert_times(row, calls, total_ns, self_ns)                                                \
  (assert_field(row, "calls", calls), assert_field(row, "total_ns", total_ns),                     \
   assert_field(row, "self_ns", self_ns))

static void eight_calls(void) {
  static const uint64_t durations[] = {2000, 4000, 4000, 4000, 5000, 5000, 7000, 9000};
  for (size_t i = 0; i < KP_COUNT(durations); i++) {
    advance(100);
    kernel("k", durations[i]);
  }
  advance(200);
}

TEST(statistics_of_one_kernel) {
  outcome o = play(eight_calls, NULL);
  const json_t *k = named(o.profile, "kernels", "k");
  assert_times(k, 8, 40000, 40000);
  assert_field(k, "min_ns", 2000);
  assert_field(k, "max_ns", 9000);
  assert_field(k, "stddev_ns", 2000);
  assert_between(number(k, "p50_ns"), 4000 * 0.93, 4000 * 1.07);
  assert_between(number(k, "p99_ns"), 9000 * 0.93, 9000);
  assert_field(k, "first_ns", 100);
  assert_field(k, "last_ns", 40800);
  assert_field(o.run, "wall_ns", 41000);
  assert_field(o.run, "kernel_ns", 40000);
  assert_int_equal(length(o.profile, "warnings"), 0);
}

static void hard_distributions(void) {
  for (uint64_t i = 0; i < 1000; i++) {
    kernel("steady", 10000000000 + i % 2 * 2);
    kernel("wide", i < 980 ? i * i : i * i * i * i);
    kernel("instant", 0);
  }
}

TEST(statistics_survive_a_tiny_and_a_huge_spread) {
  outcome o = play(hard_distributions, NULL);
  assert_field(named(o.profile, "kernels", "steady"), "stddev_ns", 1);
  const json_t *wide = named(o.profile, "kernels", "wide");
  assert_between(number(wide, "p50_ns") / (499.0 * 499), 0.93, 1.07);
  assert_between(number(wide, "p99_ns") / (989.0 * 989 * 989 * 989), 0.93, 1.07);
  const json_t *instant = named(o.profile, "kernels", "instant");
  assert_times(instant, 1000, 0, 0);
  assert_field(instant, "p99_ns", 0);
}

static void nested(void) {
  for (int step = 0; step < 3; step++) {
    tool.push("step");
    advance(10);
    kernel("a", 100);
    tool.push("inner");
    kernel("a", 20);
    uint64_t outer = begin("outer");
    advance(5);
    kernel("b", 30);
    end(outer);
    tool.pop();
    begin_copy("Host", "x", "Cuda", "y", 64);
    fence("wait", 7);
    advance(2);
    tool.end_copy();
    tool.pop();
  }
}

TEST(nested_calls_split_into_total_and_self) {
  outcome o = play(nested, NULL);
  assert_times(node(o.profile, "step"), 3, 522, 30);
  assert_times(node(o.profile, "step>a"), 3, 300, 300);
  assert_times(node(o.profile, "step>inner"), 3, 165, 0);
  assert_times(node(o.profile, "step>inner>a"), 3, 60, 60);
  assert_times(node(o.profile, "step>inner>outer"), 3, 105, 15);
  assert_times(node(o.profile, "step>inner>outer>b"), 3, 90, 90);
  assert_times(node(o.profile, "step>x <- y"), 3, 27, 6);
  assert_times(node(o.profile, "step>x <- y>wait"), 3, 21, 21);
  assert_int_equal(length(o.profile, "tree"), 8);
  const json_t *a = named(o.profile, "kernels", "a");
  assert_times(a, 6, 360, 360);
  assert_field(a, "stddev_ns", 40);
  assert_times(named(o.profile, "fences", "wait"), 3, 21, 21);
  assert_field(o.run, "kernel_ns", 465);
}

static void recursive(void) {
  for (int level = 0; level < 3; level++) {
    tool.push("r");
    advance(10);
  }
  uint64_t outer = begin("k");
  advance(1);
  kernel("k", 4);
  end(outer);
  for (int level = 0; level < 3; level++) {
    tool.pop();
  }
}

TEST(a_call_nested_in_itself_adds_to_its_total_once) {
  outcome o = play(recursive, NULL);
  const json_t *r = named(o.profile, "regions", "r");
  assert_times(r, 3, 35, 30);
  assert_field(r, "sum_ns", 35 + 25 + 15);
  assert_field(r, "min_ns", 15);
  assert_field(r, "max_ns", 35);
  assert_times(named(o.profile, "kernels", "k"), 2, 5, 5);
  assert_times(node(o.profile, "r>r>r"), 1, 15, 10);
  assert_field(o.run, "kernel_ns", 5);
}

static void overlapping(void) {
  tool.push("r");
  uint64_t a = begin("a");
  advance(10);
  uint64_t b = begin("b");
  advance(10);
  end(a);
  advance(5);
  uint64_t c = begin("c");
  advance(5);
  end(b);
  advance(5);
  end(c);
  advance(5);
  tool.pop();
}

TEST(overlapping_kernels_each_get_their_own_time) {
  outcome o = play(overlapping, NULL);
  assert_times(named(o.profile, "kernels", "a"), 1, 20, 10);
  assert_times(named(o.profile, "kernels", "b"), 1, 20, 20);
  assert_times(node(o.profile, "r>c"), 1, 10, 10);
  assert_times(node(o.profile, "r"), 1, 40, 5);
  assert_field(o.run, "kernel_ns", 35);
  assert_int_equal(length(o.profile, "warnings"), 0);
}

static void sections(void) {
  uint32_t a;
  uint32_t b;
  tool.create_section("a", &a);
  tool.create_section("b", &b);
  for (int i = 0; i < 2; i++) {
    tool.start_section(a);
    advance(10);
    tool.start_section(b);
    kernel("k", 20);
    tool.stop_section(a);
    advance(40);
    tool.stop_section(b);
  }
  tool.destroy_section(a);
  tool.create_section("a", &a);
  tool.start_section(a);
  advance(1);
  tool.stop_section(a);
}

TEST(sections_overlap_freely) {
  outcome o = play(sections, NULL);
  assert_times(named(o.profile, "sections", "a"), 3, 61, 61);
  assert_times(named(o.profile, "sections", "b"), 2, 120, 120);
  assert_times(node(o.profile, "k"), 2, 40, 40);
  assert_int_equal(length(o.profile, "warnings"), 0);
}

static void slow_trace(void) {
  fake.write_ns = 1000000;
  tool.push("r");
  uint64_t id = begin("k");
  allocate("Host", "scratch", 0x100, 8);
  advance(50);
  kernel("inner", 7);
  end(id);
  tool.pop();
  fake.write_ns = 0;
}

TEST(the_trace_takes_no_time_from_kernels_or_regions) {
  outcome o = play_traced(slow_trace, NULL);
  assert_times(node(o.profile, "r"), 1, 57, 0);
  assert_times(node(o.profile, "r>k"), 1, 57, 50);
  assert_field(o.run, "overhead_ns", 7000000);
  assert_field(o.run, "wall_ns", 7000057);
  assert_contains(o.summary, "own work took 7.00 ms");
}

static void one_name_many_rows(void) {
  char label[] = "k";
  uint64_t id;
  tool.begin_reduce(label, OPENMP, &id);
  advance(9);
  tool.end_reduce(id);
  tool.begin_scan(label, 6U << 24, &id);
  advance(8);
  tool.end_scan(id);
  tool.begin_single(label, SERIAL, &id);
  advance(7);
  tool.end_single(id);
  kernel_on(CUDA | 1 << 17, label, 6);
  kernel_on(3U << 24, label, 5);
  kernel_on(77U << 24 | 2 << 17, label, 4);
  kernel(label, 3);
  label[0] = 'j';
  kernel(label, 2);
}

TEST(rows_are_by_name_kind_and_device) {
  static const char *const expected[] = {"k reduce OpenMP", "k scan Threads", "k single Serial",
                                         "k for Cuda:1",    "k for HIP:0",    "k for Device77:2",
                                         "k for Serial",    "j for Serial"};
  outcome o = play(one_name_many_rows, NULL);
  assert_int_equal(length(o.profile, "kernels"), KP_COUNT(expected));
  for (size_t i = 0; i < KP_COUNT(expected); i++) {
    const json_t *row = json_array_get(member(o.profile, "kernels"), i);
    char text[64];
    (void)snprintf(text, sizeof text, "%s %s %s", string(row, "name"), string(row, "kind"),
                   string(row, "device"));
    assert_string_equal(text, expected[i]);
  }
}

static const char *const manglings[][2] = {
    {"Z4mainEUliE0_", "main::{lambda(int)#2}"},
    {"N2ns1FIiEE/4TagA", "ns::F<int>/TagA"},
    {"*Z4stepvEUliE_", "step()::{lambda(int)#1}"},
    {"7Functor", "Functor"},
    {"i", "i"},
    {"f", "f"},
    {"Pd", "Pd"},
    {"2nd", "2nd"},
    {"Norm", "Norm"},
    {"Zero/x", "Zero/x"},
    {"3D stencil", "3D stencil"},
    {"1D/stencil", "1D/stencil"},
    {"1D/f", "1D/f"},
};

static void mangled_names(void) {
  require(dlopen("libstdc++.so.6", RTLD_NOW | RTLD_LOCAL));
  start();
  for (size_t i = 0; i < KP_COUNT(manglings); i++) {
    kernel(manglings[i][0], 0);
  }
  tool.finalize();
}

TEST(types_are_demangled_and_plain_labels_are_not) {
  outcome o = run_function(mangled_names, NULL);
  for (size_t i = 0; i < KP_COUNT(manglings); i++) {
    assert_field(named(o.profile, "kernels", manglings[i][1]), "calls", 1);
  }
  assert_contains(o.err, "kokkosp_begin_parallel_for/ns::F<int>/TagA/2\n");
}

static void bracketed_sleep(void) {
  double before_begin = now_ns();
  uint64_t id = begin("sleep");
  double after_begin = now_ns();
  nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
  double before_end = now_ns();
  end(id);
  (void)fprintf(stderr, "{\"inside\":%.0f,\"outside\":%.0f}", before_end - after_begin,
                now_ns() - before_begin);
}

// However busy the machine is, the kernel lies between the two brackets.
static void assert_agrees_with_clock_monotonic(const char *setting, const char *clock) {
  outcome o = play_in_real_time(bracketed_sleep, WITH(setting));
  assert_string_equal(string(o.run, "clock"), clock);
  json_t *brackets = json_loads(o.err, JSON_DISABLE_EOF_CHECK, NULL);
  assert_between(number(named(o.profile, "kernels", "sleep"), "total_ns"),
                 0.999 * number(brackets, "inside"), 1.001 * number(brackets, "outside"));
  json_decref(brackets);
}

static const char *best_clock(void) {
#if defined(__aarch64__)
  return "cycles";
#else
  char source[32] = "";
  FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
  if (file) {
    assert_non_null(fgets(source, sizeof source, file));
    (void)fclose(file);
  }
  return strcmp(source, "tsc\n") == 0 ? "cycles" : "monotonic";
#endif
}

TEST(the_real_clock_agrees_with_clock_monotonic) {
  assert_agrees_with_clock_monotonic("KP_CLOCK", best_clock());
  assert_agrees_with_clock_monotonic("KP_CLOCK=monotonic", "monotonic");
}

RUN_TESTS(T(statistics_of_one_kernel), T(statistics_survive_a_tiny_and_a_huge_spread),
          T(nested_calls_split_into_total_and_self),
          T(a_call_nested_in_itself_adds_to_its_total_once),
          T(overlapping_kernels_each_get_their_own_time), T(sections_overlap_freely),
          T(the_trace_takes_no_time_from_kernels_or_regions), T(rows_are_by_name_kind_and_device),
          T(types_are_demangled_and_plain_labels_are_not),
          T(the_real_clock_agrees_with_clock_monotonic))
