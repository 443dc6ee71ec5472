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

RUN_TESTS(T(it_gets_what_it_would_get_alone), T(its_time_stays_out_of_ours),
          T(it_gets_its_fences_but_none_inside_a_host_kernel), T(filtered_kernels_do_not_reach_it),
          T(a_library_that_does_not_load_is_one_warning), T(listed_twice_it_does_not_recurse),
          T(help_reaches_it_and_finalize_does_once),
          T(as_the_child_of_another_tool_it_loads_only_what_follows))
