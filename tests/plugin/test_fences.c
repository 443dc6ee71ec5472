// Fencing, against the stand-in asynchronous device.
#include "tests/support/scenario.h"

#include <stdlib.h>

static void (*counted_events)(void);
static unsigned expected_fences;

static void count_fences(void) {
  counted_events();
  require(!tool.wants_global_fencing);
  require(tool_fences == expected_fences);
}

static outcome play_expecting(unsigned fences, void (*events)(void),
                              const char *const *environment) {
  counted_events = events;
  expected_fences = fences;
  return play(count_fences, environment);
}

static void device_and_host(void) {
  device_enqueue(5000); // By a library that Kokkos does not know of.
  device_kernel("slow", 1000);
  device_kernel("fast", 10);
  kernel_on(OPENMP, "host", 100);
  fence("the program's", 0);
}

TEST(time_lands_on_the_kernel_that_took_it) {
  outcome o = play_expecting(4, device_and_host, NULL);
  assert_field(named(o.profile, "kernels", "slow"), "total_ns", 1000);
  assert_field(named(o.profile, "kernels", "fast"), "total_ns", 10);
  assert_field(named(o.profile, "kernels", "host"), "total_ns", 100);
  assert_field(named(o.profile, "fences", "the program's"), "total_ns", 0);
  assert_true(json_is_false(member(o.run, "launch_times")));
  assert_lacks(o.summary, "launch times");
}

TEST(never_gives_launch_times_and_says_so) {
  outcome o = play_expecting(0, device_and_host, WITH("KP_FENCE=off"));
  assert_string_equal(string(o.run, "fence"), "never");
  assert_field(named(o.profile, "kernels", "slow"), "total_ns", 0);
  assert_field(named(o.profile, "fences", "the program's"), "total_ns", 6010);
  assert_true(json_is_true(member(o.run, "launch_times")));
  assert_contains(o.summary, "launch times");
}

static void host_only(void) {
  tool.push("r");
  kernel_on(SERIAL, "k", 1);
  kernel_on(OPENMP, "k", 1);
  kernel_on(6U << 24, "k", 1);
  begin_copy("Host", "a", "Host", "b", 8);
  tool.end_copy();
  tool.pop();
}

TEST(a_host_only_run_makes_no_fence) {
  assert_int_equal(length(play_expecting(0, host_only, NULL).profile, "kernels"), 3);
}

TEST(always_fences_host_kernels_too) {
  outcome o = play_expecting(6, host_only, WITH("KP_FENCE=always"));
  assert_string_equal(string(o.run, "fence"), "always");
}

static void tool_fences_of_all_kinds(void) {
  device_kernel("k", 10);
  fence("Kokkos::Tools::invoke_kokkosp_callback: Kokkos Profile Tool Fence", 0);
  fence("of another tool: Tool Requested Fence", 0);
}

TEST(fences_that_a_tool_caused_never_show) {
  outcome o = play_traced(tool_fences_of_all_kinds, WITH("KP_LOG_EVENTS=all"));
  assert_int_equal(occurrences(o.err, "kokkosp_"), 2);
  assert_int_equal(length(o.profile, "fences"), 0);
  assert_int_equal(length(o.profile, "tree"), 1);
  assert_int_equal(length(o.profile, "warnings"), 0);
}

static void *kernel_body(void *unused) {
  tool.push("inside");
  kernel("nested", 1);
  device_kernel("nested on the device", 1);
  tool.pop();
  return unused;
}

static void inside_a_host_kernel(void) {
  uint64_t id;
  tool.begin_for("outer", OPENMP, &id);
  unsigned before = tool_fences;
  kernel_body(NULL);
  on_thread(kernel_body, NULL);
  require(tool_fences == before);
  tool.end_for(id);
}

TEST(no_fence_is_made_while_a_host_kernel_runs) {
  outcome o = play_expecting(2, inside_a_host_kernel, WITH("KP_FENCE=always"));
  assert_exactly(warning_count(o.profile, "unfenced"), 2);
  assert_contains(o.err, "\"nested on the device\" could not be fenced");
  play_expecting(0, inside_a_host_kernel, NULL);
}

static void without_an_interface(void) {
  load();
  tool_start(&tool, NULL);
  device_kernel("k", 10);
  tool.finalize();
}

TEST(without_a_programming_interface_it_warns) {
  outcome o = run_function(without_an_interface, NULL);
  assert_contains(o.err, "gave it no programming interface");
  assert_true(json_is_true(member(o.run, "launch_times")));
}

RUN_TESTS(T(time_lands_on_the_kernel_that_took_it), T(never_gives_launch_times_and_says_so),
          T(a_host_only_run_makes_no_fence), T(always_fences_host_kernels_too),
          T(fences_that_a_tool_caused_never_show), T(no_fence_is_made_while_a_host_kernel_runs),
          T(without_a_programming_interface_it_warns))
