// Another tool behind libkp.so.
#include "tests/support/scenario.h"
#include "tests/support/script.h"

#include <stdlib.h>

#define LIST "KOKKOS_TOOLS_LIBS=" KP_LIBRARY
#define CHAIN LIST ";" KP_RECORDER

void advance_for_tool(void);

void advance_for_tool(void) {
  advance(100000);
}

static uint64_t seed;
static uint64_t ids[3];

static void *end_elsewhere(void *unused) {
  end(ids[0]);
  return unused;
}

static void varied_events(void) {
  tool.parse_args(3, (char *[]){"program", "label=ours", "its-own=1"});
  tool.declare_metadata("key", "value");
  ids[0] = begin("ends on another thread");
  ids[1] = begin("overlaps");
  on_thread(end_elsewhere, NULL);
  end(ids[1]);
  tool.pop();
  fence("Kokkos::Tools: Kokkos Profile Tool Fence", 0);
  uint8_t bytes[3000];
  for (size_t i = 0; i < sizeof bytes; i++) {
    bytes[i] = (uint8_t)next_random(&seed);
  }
  script s = {.tool = &tool, .pass_time = advance, .tidy = true};
  script_play(&s, bytes, sizeof bytes);
  script_close(&s);
}

static void recorder_alone(void) {
  require(tool_load(&tool, KP_RECORDER));
  tool_start(&tool, tool_invoked_fence);
  varied_events();
  tool.finalize();
}

TEST(it_gets_what_it_would_get_alone) {
  for (seed = 0; seed < 3; seed++) {
    run_function(recorder_alone, NULL);
    char *alone = strdup(run_file("recording.txt") + strlen("place 0"));
    outcome o = play(varied_events, WITH(CHAIN, "KP_FENCE=never", seed ? "KP_SAMPLE=3" : NULL));
    assert_in_range(occurrences(alone, "\n"), 500, 5000);
    assert_memory_equal(run_file("recording.txt"), "place 1", strlen("place 1"));
    assert_string_equal(run_file("recording.txt") + strlen("place 1"), alone);
    assert_string_equal(string(o.run, "label"), "ours");
    assert_lacks(o.err, "its-own");
    free(alone);
  }
}

static script random_script;
static kokkos_tool watched;
static bool is_host_kernel[KP_COUNT(random_script.open)];
static bool is_ending;

static void fence_outside_host_kernels(uint32_t device_id) {
  for (size_t i = 0; i + is_ending < random_script.open_count; i++) {
    require(!is_host_kernel[i]);
  }
  tool_invoked_fence(device_id);
}

static void watch_begin(const char *label, uint32_t device_id, uint64_t *id) {
  tool.begin_for(label, device_id, id);
  is_host_kernel[random_script.open_count] = device_id == SERIAL || device_id == OPENMP;
}

static void watch_end(uint64_t id) {
  is_ending = true;
  tool.end_for(id);
  is_ending = is_host_kernel[random_script.open_count - 1] = false;
}

static void watched_events(void) {
  start_with_fake_clock();
  tool.provide_interface(1, (kp_tool_interface){.fence = fence_outside_host_kernels});
  watched = tool;
  watched.begin_for = watched.begin_reduce = watched.begin_scan = watched.begin_single =
      watch_begin;
  watched.end_for = watched.end_reduce = watched.end_scan = watched.end_single = watch_end;
  uint8_t bytes[3000];
  for (size_t i = 0; i < sizeof bytes; i++) {
    bytes[i] = (uint8_t)next_random(&seed);
  }
  random_script = (script){.tool = &watched, .pass_time = advance, .tidy = true};
  script_play(&random_script, bytes, sizeof bytes);
  script_close(&random_script);
  for (uint64_t i = 0; i < random_script.kernels; i++) {
    tool.mark("was launched");
  }
  tool.finalize();
}

TEST(all_options_together_lose_no_launch_and_fence_in_no_host_kernel) {
  const char *chain = CHAIN;
  for (seed = 0; seed < 24; seed++) {
    outcome o = run_function(
        watched_events,
        WITH(chain, "KP_LOG=off", seed & 1 ? "KP_FENCE=always" : "KP_FENCE=auto",
             seed & 2 ? "KP_SAMPLE=3" : "KP_SAMPLE=1", seed & 4 ? "KP_FILTER=a|b" : "KP_FILTER=",
             seed % 3 ? "RECORDER_FENCES=global" : "RECORDER_FENCES=own"));
    const char *recording = run_file("recording.txt");
    double calls = sum_of(o.profile, "kernels", "calls");
    assert_exactly(calls + number(o.run, "filtered_launches"),
                   (double)occurrences(recording, "mark was launched"));
    assert_exactly((double)occurrences(recording, "parallel_for begins"), calls);
    assert_exactly((double)occurrences(recording, "parallel_for ends"), calls);
    assert_int_equal(occurrences(recording, "fence begins"), occurrences(recording, "fence ends"));
    assert_between(number(o.run, "tool_fences"), 1, 10000);
  }
}

static void nested_events(void) {
  uint32_t section;
  tool.create_section("section", &section);
  tool.start_section(section);
  tool.push("step");
  uint64_t id = begin("outer");
  tool.push("inside");
  allocate("Host", "x", 0x1000, 8);
  deallocate("Host", "x", 0x1000, 8);
  tool.pop();
  advance(40);
  end(id);
  begin_copy("Host", "a", "Host", "b", 8);
  fence("in the copy", 2);
  tool.end_copy();
  tool.mark("mark");
  tool.pop();
  tool.stop_section(section);
  require(!tool.wants_global_fencing);
}

TEST(its_time_stays_out_of_ours) {
  outcome o = play(nested_events, WITH(CHAIN));
  assert_field(node(o.profile, "step>outer"), "total_ns", 40);
  assert_field(node(o.profile, "step>a <- b"), "total_ns", 2);
  assert_field(node(o.profile, "step"), "total_ns", 42);
  assert_field(named(o.profile, "sections", "section"), "total_ns", 42);
  assert_field(o.run, "tool_fences", 0);
}

#define FENCED "Tool Requested Fence 0 9000001\nfence ends 9000001\n"

TEST(it_gets_its_fences_but_none_inside_a_host_kernel) {
  outcome o = play(nested_events, WITH(CHAIN, "RECORDER_FENCES=global", "KP_SAMPLE=9"));
  assert_field(o.run, "tool_fences", 4);
  assert_field(o.run, "skipped_fences", 2);
  assert_contains(run_file("recording.txt"),
                  FENCED "parallel_for begins outer 0 7000\npush inside\n");
  assert_contains(run_file("recording.txt"), "fence ends 9000002\nparallel_for ends 7000\n");
  assert_field(node(o.profile, "step>outer"), "total_ns", 40);

  o = play(nested_events, WITH(CHAIN, "RECORDER_FENCES=own"));
  assert_field(o.run, "tool_fences", 1);
  assert_field(o.run, "skipped_fences", 1);
  assert_field(node(o.profile, "step"), "total_ns", 42);
}

TEST(it_may_take_the_interface_by_pointer) {
  outcome o = play(nested_events, WITH(CHAIN, "RECORDER_FENCES=pointer"));
  assert_field(o.run, "tool_fences", 1);
}

static void unfenced_work(void) {
  tool.push("outer");
  device_enqueue(500);
  tool.push("inner");
  tool.pop();
  tool.pop();
}

TEST(its_wait_for_the_device_is_the_program_s_time) {
  outcome o = play(unfenced_work, WITH(CHAIN, "RECORDER_FENCES=own", "KP_FENCE=never"));
  assert_field(node(o.profile, "outer"), "total_ns", 500);
}

static void two_kernels(void) {
  kernel("wanted", 1);
  kernel("noise", 1);
}

TEST(filtered_kernels_do_not_reach_it) {
  play(two_kernels, WITH(CHAIN, "KP_FILTER=wanted"));
  assert_contains(
      run_file("recording.txt"),
      "interface 1\nparallel_for begins wanted 0 7000\nparallel_for ends 7000\nfinalize\n");
}

TEST(a_library_that_does_not_load_is_one_warning) {
  outcome o = play(two_kernels, WITH(LIST ";/absent.so;libm.so.6;;" KP_RECORDER));
  assert_int_equal(occurrences(o.err, "warning"), 1);
  assert_contains(o.err, "the tool /absent.so does not load");
  assert_int_equal(length(o.profile, "kernels"), 2);
  assert_contains(run_file("recording.txt"), "place 3\n");
}

TEST(listed_twice_it_does_not_recurse) {
  outcome o = play(two_kernels, WITH(LIST ";" KP_LIBRARY ";" KP_RECORDER));
  assert_field(named(o.profile, "kernels", "wanted"), "calls", 1);
  assert_int_equal(occurrences(run_file("recording.txt"), "begins wanted"), 1);

  o = play(two_kernels, WITH(CHAIN ";" KP_LIBRARY, "RECORDER_CHILD=" KP_LIBRARY));
  assert_contains(o.err, "loads libkp.so again");
  assert_field(named(o.profile, "kernels", "wanted"), "calls", 1);
}

static void ask_for_help(void) {
  start();
  tool.print_help("program");
  tool.finalize();
  tool.finalize();
}

TEST(help_reaches_it_and_finalize_does_once) {
  outcome o = run_to_any_end(ask_for_help, WITH(CHAIN));
  assert_contains(o.out, "KP_OUTPUT");
  assert_true(kp_ends_with(run_file("recording.txt"), "interface 1\nhelp program\nfinalize\n"));
}

static void as_a_child(void) {
  load();
  tool.init(1, 20240906, 0, NULL);
  device_kernel("k", 10);
  tool.finalize();
}

TEST(as_the_child_of_another_tool_it_loads_only_what_follows) {
  outcome o = run_function(as_a_child, WITH("KOKKOS_TOOLS_LIBS=" KP_RECORDER ";" KP_LIBRARY));
  assert_null(run_file("recording.txt"));
  assert_contains(o.err, "its time may be launch time");
}

RUN_TESTS(T(it_gets_what_it_would_get_alone),
          T(all_options_together_lose_no_launch_and_fence_in_no_host_kernel),
          T(its_time_stays_out_of_ours), T(it_gets_its_fences_but_none_inside_a_host_kernel),
          T(it_may_take_the_interface_by_pointer), T(its_wait_for_the_device_is_the_program_s_time),
          T(filtered_kernels_do_not_reach_it), T(a_library_that_does_not_load_is_one_warning),
          T(listed_twice_it_does_not_recurse), T(help_reaches_it_and_finalize_does_once),
          T(as_the_child_of_another_tool_it_loads_only_what_follows))
