// KP_START and KP_STOP: only the window is in the times, and they still add up.
#include "tests/cli/made_profile.h"
#include "tests/support/script.h"

#include <stdlib.h>

#define MS UINT64_C(1000000)

// 100 ms of set-up, ten steps of 10 ms, and 50 ms of output.
static void simulation(void) {
  uint32_t section;
  tool.create_section("all", &section);
  tool.start_section(section);
  tool.push("main");
  tool.push("setup");
  allocate("Host", "mesh", 0x100, 1000);
  kernel("assemble", 100 * MS);
  tool.pop();
  for (int i = 0; i < 10; i++) {
    tool.push("step");
    kernel("advect", 6 * MS);
    begin_copy("Host", "a", "Host", "b", 8);
    advance(MS);
    tool.end_copy();
    advance(3 * MS);
    tool.pop();
  }
  kernel("output", 50 * MS);
  tool.pop();
  tool.stop_section(section);
}

static void assert_window(outcome o, double start_ms, double stop_ms) {
  assert_field(member(o.run, "window"), "start_ns", start_ms * MS);
  assert_field(member(o.run, "window"), "stop_ns", stop_ms * MS);
  assert_field(o.run, "wall_ns", (stop_ms - start_ms) * MS);
  assert_field(o.run, "wall_ns",
               number(o.run, "kernel_ns") + sum_of(o.profile, "gaps", "total_ns"));
}

TEST(without_the_options_there_is_none) {
  assert_null(json_object_get(play(simulation, NULL).run, "window"));
  assert_null(json_object_get(play(simulation, WITH("KP_START=Off", "KP_STOP=")).run, "window"));
}

TEST(between_two_calls) {
  outcome o = play(simulation, WITH("KP_START=step:2", "KP_STOP=step:7"));
  assert_window(o, 120, 170);
  assert_int_equal(length(o.profile, "kernels"), 1);
  assert_field(named(o.profile, "kernels", "advect"), "calls", 5);
  assert_field(named(o.profile, "kernels", "advect"), "first_ns", 120 * MS);
  assert_field(node(o.profile, "main"), "total_ns", 50 * MS);
  assert_field(node(o.profile, "main"), "last_ns", 170 * MS);
  assert_field(node(o.profile, "main>step"), "self_ns", 15 * MS);
  assert_field(named(o.profile, "sections", "all"), "total_ns", 50 * MS);
  assert_exactly(sum_of(o.profile, "copies", "bytes"), 40);
  assert_int_equal(length(o.profile, "warnings"), 0);
  assert_contains(o.summary, "Times cover only 120 ms to 170 ms of the run's 250 ms");
  assert_contains(o.summary, "Wall 50.0 ms = kernels 30.0 ms (60.0%)");
}

TEST(memory_covers_the_whole_run) {
  outcome o = play(simulation, WITH("KP_START=step:2", "KP_STOP=step:7"));
  const json_t *leak = find_row(o.profile, "live", "label", "mesh");
  assert_string_equal(json_string_value(json_array_get(member(leak, "path"), 1)), "setup");
  assert_field(node(o.profile, "main>setup"), "allocated_bytes", 1000);
  assert_field(node(o.profile, "main>setup"), "calls", 0);
  const json_t *series = member(o.profile, "memory_series");
  assert_field(json_array_get(series, json_array_size(series) - 1), "time_ns", 250 * MS);
}

TEST(a_call_that_spans_an_edge_counts_with_its_part_inside) {
  outcome o = play(simulation, WITH("KP_START=0.09", "KP_STOP=123ms"));
  assert_window(o, 90, 123);
  assert_field(named(o.profile, "kernels", "assemble"), "total_ns", 10 * MS);
  assert_field(named(o.profile, "kernels", "advect"), "total_ns", 15 * MS);
  assert_field(named(o.profile, "regions", "step"), "calls", 3);
}

TEST(either_edge_may_stand_alone) {
  outcome o = play(simulation, WITH("KP_START=assemble:1"));
  assert_window(o, 100, 250);
  assert_field(named(o.profile, "kernels", "advect"), "calls", 10);
  assert_window(play(simulation, WITH("KP_STOP=advect|assemble:2")), 0, 106);
}

TEST(values_as_people_type_them) {
  assert_window(play(simulation, WITH("KP_START= step : 2 ", "KP_STOP=170 MS")), 120, 170);
  assert_window(play(simulation, WITH("KOKKOS_TOOLS_ARGS=start=.002min stop=1h")), 120, 250);
  static const char *const bad[][2] = {{"KP_START=step", "or REGEX:N"},
                                       {"KP_START=step:0", "N at least 1"},
                                       {"KP_START=-5s", "a duration such as 30s"},
                                       {"KP_STOP=1:30", "a time is written as in 90s"},
                                       {"KP_STOP=(:3", "not a POSIX extended"}};
  for (size_t i = 0; i < KP_COUNT(bad); i++) {
    outcome o = play(simulation, WITH(bad[i][0]));
    assert_contains(o.err, bad[i][1]);
    assert_field(o.run, "wall_ns", 250 * MS);
  }
}

TEST(an_edge_that_never_comes_is_reported) {
  outcome o = play(simulation, WITH("KP_START=step:11"));
  assert_contains(o.err, "KP_START=step:11 never came, since only 10 matching calls ended.");
  assert_true(json_is_null(member(member(o.run, "window"), "start_ns")));
  assert_field(o.run, "wall_ns", 0);
  assert_contains(o.summary, "No time was measured: KP_START had not come after 250 ms.");
  assert_int_equal(length(o.profile, "kernels") + length(o.profile, "gaps"), 0);
  assert_contains(play(simulation, WITH("KP_START=1s")).err, "the run was shorter");
  o = play(simulation, WITH("KP_STOP=Step:1"));
  assert_contains(o.err, "KP_STOP=Step:1 never came, since no kernel or region");
  assert_window(o, 0, 250);
}

TEST(a_stop_before_the_start_is_ignored) {
  static const char *const pairs[][2] = {{"KP_START=120ms", "KP_STOP=50ms"},
                                         {"KP_START=step:2", "KP_STOP=50ms"},
                                         {"KP_START=120ms", "KP_STOP=step:1"},
                                         {"KP_START=step:2", "KP_STOP=step:2"}};
  for (size_t i = 0; i < KP_COUNT(pairs); i++) {
    outcome o = play(simulation, WITH(pairs[i][0], pairs[i][1]));
    assert_contains(o.err, "does not come after KP_START");
    assert_exactly(warning_count(o.profile, "window"), 1);
    assert_window(o, 120, 250);
  }
}

static void slowly_traced(void) {
  fake.write_ns = MS;
  simulation();
}

TEST(the_tools_own_work_stays_out_and_the_trace_is_whole) {
  outcome o =
      play_traced(slowly_traced, WITH("KP_START=step:2", "KP_STOP=step:7", "KP_LOG_FORMAT=timed"));
  assert_field(node(o.profile, "main"), "total_ns", 50 * MS);
  assert_field(o.run, "overhead_ns", 30 * MS);
  assert_field(o.run, "wall_ns", 80 * MS);
  assert_contains(o.err, "(assemble, 100 ms)");
}

static void saves_before_and_after(void) {
  tool.push("main");
  kernel("warm", 2000 * MS);
  const json_t *run = member(json_load_file("out.json", 0, NULL), "run");
  require(json_is_null(member(member(run, "window"), "start_ns")) && number(run, "wall_ns") == 0);
  kernel("k", 2000 * MS);
  kernel("k", 2000 * MS);
  quick_exit(0);
}

TEST(a_save_on_the_way_has_the_window_so_far) {
  outcome o = play(saves_before_and_after, WITH("KP_START=3s", "KP_STOP=5s"));
  assert_window(o, 3000, 5000);
  assert_field(node(o.profile, "main"), "total_ns", 2000 * MS);
}

static void *worker(void *unused) {
  kernel("on a worker", 10 * MS);
  return unused;
}

static void threads_and_mpi(void) {
  for (int i = 0; i < 3; i++) {
    mpi_scene(1, "exchange", false);
    on_thread(worker, NULL);
    kernel("sync", MS);
  }
}

TEST(other_threads_and_mpi_follow_it) {
  outcome o = play(threads_and_mpi, NULL);
  double mpi_ns = number(o.run, "mpi_ns");
  double calls = sum_of(o.profile, "mpi", "calls");
  assert_true(mpi_ns > 0);
  o = play(threads_and_mpi, WITH("KP_START=sync:1", "KP_STOP=sync:2"));
  assert_field(named(o.profile, "kernels", "on a worker"), "total_ns", 10 * MS);
  assert_field(o.run, "mpi_ns", mpi_ns / 3);
  assert_exactly(sum_of(o.profile, "mpi", "calls"), calls / 3);
}

static void slow_then_fast(void) {
  for (int i = 0; i < 300; i++) {
    device_kernel("k", i < 100 ? 9 * MS : MS);
  }
}

TEST(sampling_estimates_from_the_window_alone) {
  outcome o = play(slow_then_fast, WITH("KP_START=k:100", "KP_SAMPLE=10"));
  assert_field(named(o.profile, "kernels", "k"), "calls", 200);
  assert_field(named(o.profile, "kernels", "k"), "total_ns", 200 * MS);
}

TEST(merged_ranks_span_their_windows) {
  workspace_clear();
  play(simulation,
       WITH(output_to("j"), "PMI_RANK=0", "PMI_SIZE=3", "KP_START=step:1", "KP_STOP=step:3"));
  play(simulation,
       WITH(output_to("j"), "PMI_RANK=1", "PMI_SIZE=3", "KP_START=step:2", "KP_STOP=step:5"));
  play(simulation, WITH(output_to("j"), "PMI_RANK=2", "PMI_SIZE=3", "KP_START=step:99"));
  KP("merge", "j-r0.json", "j-r1.json", "j-r2.json", "-o", "all.json");
  const json_t *run = member(run_json(in_workspace("all.json")), "run");
  assert_field(member(run, "window"), "start_ns", 110 * MS);
  assert_field(member(run, "window"), "stop_ns", 150 * MS);
  assert_field(run, "summed_wall_ns", 50 * MS);
  assert_contains(run_kp(WITH("report", "all.json"), WITH("COLUMNS=400")).out,
                  "1 rank measured nothing.");
}

TEST(the_timeline_is_whole_and_marks_the_edges) {
  workspace_clear();
  play(simulation, WITH(output_to("t"), "KP_TIMELINE=on", "KP_START=50ms", "KP_STOP=step:2"));
  const char *text = KP("export", "t.timeline", "--format", "perfetto").out;
  assert_contains(line_with(text, "KP_START"), "\"ts\":50000");
  assert_contains(line_with(text, "KP_STOP"), "\"ts\":120000");
  assert_contains(text, "\"output\"");
}

static uint64_t seed;

static void random_events(void) {
  uint8_t bytes[1200];
  for (size_t i = 0; i < sizeof bytes; i++) {
    bytes[i] = (uint8_t)next_random(&seed);
  }
  script played = {.tool = &tool, .pass_time = advance, .tidy = true};
  tool.push("all");
  script_play(&played, bytes, sizeof bytes);
  script_close(&played);
  tool.pop();
}

TEST(random_events_add_up_to_the_window) {
  for (uint64_t i = 1; i <= 20; i++) {
    seed = i;
    outcome o = play(random_events, WITH("KP_START=^[ab]$:5", i % 2 ? "KP_STOP=30ms" : NULL));
    double wall_ns = number(o.run, "wall_ns");
    assert_field(node(o.profile, "all"), "total_ns", wall_ns);
    assert_field(node(o.profile, "all"), "kernel_ns", number(o.run, "kernel_ns"));
    assert_exactly(number(o.run, "kernel_ns") + sum_of(o.profile, "gaps", "total_ns"), wall_ns);
  }
}

RUN_TESTS(T(without_the_options_there_is_none), T(between_two_calls),
          T(memory_covers_the_whole_run), T(a_call_that_spans_an_edge_counts_with_its_part_inside),
          T(either_edge_may_stand_alone), T(values_as_people_type_them),
          T(an_edge_that_never_comes_is_reported), T(a_stop_before_the_start_is_ignored),
          T(the_tools_own_work_stays_out_and_the_trace_is_whole),
          T(a_save_on_the_way_has_the_window_so_far), T(other_threads_and_mpi_follow_it),
          T(sampling_estimates_from_the_window_alone), T(merged_ranks_span_their_windows),
          T(the_timeline_is_whole_and_marks_the_edges), T(random_events_add_up_to_the_window))
