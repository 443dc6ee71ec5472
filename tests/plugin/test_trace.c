// The trace, line by line.
#include "tests/support/scenario.h"

#include <stdio.h>
#include <unistd.h>

#define P "[kokkos_kernel_logger]> kokkosp_"

// What came before the tool's closing message.
static const char *trace_of(outcome o) {
  static char trace[8192];
  const char *message = strstr(o.err, "kp: the summary is in ");
  message = message ? message : strstr(o.err, "kp: rank 0's summary is in ");
  message = message || o.summary ? message : strchr(o.err, '\0'); // Other ranks have none.
  assert_non_null(message);
  (void)snprintf(trace, sizeof trace, "%.*s", (int)(message - o.err), o.err);
  return trace;
}

static void every_event(void) {
  uint64_t id;
  uint32_t section;
  allocate("Host", "x", 0xabc0, 800);
  tool.push("step");
  kernel("a/b", 1500);
  tool.begin_reduce("sum", SERIAL, &id);
  tool.end_reduce(id);
  tool.create_section("phase", &section);
  tool.start_section(section);
  tool.begin_scan("offsets", SERIAL, &id);
  tool.end_scan(id);
  tool.begin_single("once", SERIAL, &id);
  advance(20);
  tool.end_single(id);
  tool.stop_section(section);
  begin_copy("Cuda", "d", "Host", "h", 64);
  fence("wait", 2000000);
  tool.end_copy();
  tool.mark("here");
  tool.dual_view_modify("v", NULL, false);
  tool.dual_view_sync("v", NULL, true);
  tool.pop();
  deallocate("Host", "x", 0xabc0, 800);
}

TEST(classic_format) {
  assert_string_equal(trace_of(play_traced(every_event, WITH("KP_LOG_EVENTS=all"))),
                      P "allocate_data/Host/x/[0xabc0]/800\n"                         //
                      P "push_profile_region/step\n"                                  //
                        "  " P "begin_parallel_for/a/b/1\n"                           //
                        "  " P "end_parallel_for/1\n"                                 //
                        "  " P "begin_parallel_reduce/sum/2\n"                        //
                        "  " P "end_parallel_reduce/2\n"                              //
                        "  " P "start_profile_section/phase/1\n"                      //
                        "    " P "begin_parallel_scan/offsets/3\n"                    //
                        "    " P "end_parallel_scan/3\n"                              //
                        "    " P "begin_single/once/4\n"                              //
                        "    " P "end_single/4\n"                                     //
                        "  " P "stop_profile_section/phase/1\n"                       //
                        "  " P "begin_deep_copy/Cuda/d/[0x1000]/Host/h/[0x2000]/64\n" //
                        "    " P "begin_fence/wait/5\n"                               //
                        "    " P "end_fence/5\n"                                      //
                        "  " P "end_deep_copy\n"                                      //
                        "  " P "profile_event/here\n"                                 //
                        "  " P "dual_view_modify/v/host\n"                            //
                        "  " P "dual_view_sync/v/device\n"                            //
                      P "pop_profile_region\n"                                        //
                      P "deallocate_data/Host/x/[0xabc0]/800\n");
}

TEST(stable_format_has_no_ids_or_addresses) {
  outcome o = play_traced(every_event, WITH("KP_LOG_FORMAT=stable", "KP_LOG_EVENTS=all"));
  assert_string_equal(trace_of(o),
                      P "allocate_data/Host/x/800\n"                //
                      P "push_profile_region/step\n"                //
                        "  " P "begin_parallel_for/a/b\n"           //
                        "  " P "end_parallel_for\n"                 //
                        "  " P "begin_parallel_reduce/sum\n"        //
                        "  " P "end_parallel_reduce\n"              //
                        "  " P "start_profile_section/phase\n"      //
                        "    " P "begin_parallel_scan/offsets\n"    //
                        "    " P "end_parallel_scan\n"              //
                        "    " P "begin_single/once\n"              //
                        "    " P "end_single\n"                     //
                        "  " P "stop_profile_section/phase\n"       //
                        "  " P "begin_deep_copy/Cuda/d/Host/h/64\n" //
                        "    " P "begin_fence/wait\n"               //
                        "    " P "end_fence\n"                      //
                        "  " P "end_deep_copy\n"                    //
                        "  " P "profile_event/here\n"               //
                        "  " P "dual_view_modify/v/host\n"          //
                        "  " P "dual_view_sync/v/device\n"          //
                      P "pop_profile_region\n"                      //
                      P "deallocate_data/Host/x/800\n");
}

TEST(timed_format_adds_to_every_end_line) {
  outcome o = play_traced(every_event, WITH("KP_LOG_FORMAT=timed", "KP_LOG_EVENTS=all"));
  assert_contains(o.err, P "begin_parallel_for/a/b/1\n");
  assert_contains(o.err, P "end_parallel_for/1 (a/b, 1.50 us)\n");
  assert_contains(o.err, P "end_parallel_reduce/2 (sum, 0 ns)\n");
  assert_contains(o.err, P "end_parallel_scan/3 (offsets, 0 ns)\n");
  assert_contains(o.err, P "end_single/4 (once, 20 ns)\n");
  assert_contains(o.err, P "stop_profile_section/phase/1 (phase, 20 ns)\n");
  assert_contains(o.err, P "end_fence/5 (wait, 2.00 ms)\n");
  assert_contains(o.err, P "end_deep_copy (d <- h, 2.00 ms)\n");
  assert_contains(o.err, P "pop_profile_region (step, 2.00 ms)\n");
}

TEST(fences_marks_and_dual_views_are_off_by_default) {
  outcome o = play_traced(every_event, NULL);
  assert_int_equal(occurrences(o.err, P), 16);
  assert_lacks(o.err, "_fence");
  assert_lacks(o.err, "profile_event");
  assert_lacks(o.err, "dual_view");
}

TEST(selection_by_event) {
  assert_string_equal(trace_of(play_traced(every_event, WITH("KP_LOG_EVENTS= Fences , marks"))),
                      P "begin_fence/wait/5\n" P "end_fence/5\n" P "profile_event/here\n");
}

TEST(selection_by_name_leaves_the_profile_whole) {
  outcome o = play_traced(every_event, WITH("KP_LOG_FILTER=^(s.*|h)$", "KP_LOG_FORMAT=stable"));
  assert_string_equal(trace_of(o),
                      P "push_profile_region/step\n"                //
                        "  " P "begin_parallel_reduce/sum\n"        //
                        "  " P "end_parallel_reduce\n"              //
                        "  " P "begin_deep_copy/Cuda/d/Host/h/64\n" //
                        "  " P "end_deep_copy\n"                    //
                      P "pop_profile_region\n");
  assert_int_equal(length(o.profile, "kernels"), 4);
}

static void one_kernel(void) {
  kernel("k", 1);
}

TEST(selection_by_rank) {
  assert_string_equal(trace_of(play_traced(one_kernel, WITH("PMI_RANK=0", "PMI_SIZE=8"))),
                      "[rank 0] " P "begin_parallel_for/k/1\n[rank 0] " P "end_parallel_for/1\n");
  assert_lacks(play_traced(one_kernel, WITH("PMI_RANK=0", "PMI_SIZE=1")).err, "[rank");
  assert_lacks(play_traced(one_kernel, WITH("PMI_RANK=5", "PMI_SIZE=8")).err, P);
  assert_lacks(play_traced(one_kernel, WITH("PMI_RANK=3", "KP_LOG_RANKS=0,4-7")).err, P);
  assert_contains(play_traced(one_kernel, WITH("PMI_RANK=5", "KP_LOG_RANKS=0, 4-7")).err,
                  "[rank 5] " P);
  assert_contains(
      play_traced(one_kernel, WITH("SLURM_PROCID=1", "OMPI_COMM_WORLD_RANK=9", "KP_LOG_RANKS=ALL"))
          .err,
      "[rank 9] " P);
}

static void *worker(void *unused) {
  tool.push("w");
  tool.mark("m");
  tool.pop();
  return unused;
}

static void two_workers(void) {
  tool.push("main");
  on_thread(worker, NULL);
  on_thread(worker, NULL);
  tool.pop();
}

TEST(each_thread_has_its_own_depth) {
  outcome o = play_traced(two_workers, WITH("KP_LOG_EVENTS=all", "PMI_RANK=0", "PMI_SIZE=2"));
  assert_string_equal(trace_of(o), "[rank 0] " P "push_profile_region/main\n"
                                   "[rank 0] [thread 1] " P "push_profile_region/w\n"
                                   "[rank 0] [thread 1]   " P "profile_event/m\n"
                                   "[rank 0] [thread 1] " P "pop_profile_region\n"
                                   "[rank 0] [thread 2] " P "push_profile_region/w\n"
                                   "[rank 0] [thread 2]   " P "profile_event/m\n"
                                   "[rank 0] [thread 2] " P "pop_profile_region\n"
                                   "[rank 0] " P "pop_profile_region\n");
}

static void stray_ends(void) {
  tool.pop();
  tool.end_for(99);
  tool.end_copy();
  kernel("k", 1);
}

TEST(depth_is_never_negative) {
  outcome o = play_traced(stray_ends, NULL);
  assert_contains(o.err, "\n" P "pop_profile_region\n");
  assert_contains(o.err, "\n" P "end_parallel_for/99\n" P "end_deep_copy\n" //
                  P "begin_parallel_for/k/1\n" P "end_parallel_for/1\n");
}

static void long_and_hostile_names(void) {
  static char huge[60001];
  memset(huge, '\n', sizeof huge - 1);
  const char *names[] = {"a\nb\x1b[0m%s", huge};
  for (size_t i = 0; i < KP_COUNT(names); i++) {
    uint64_t id = begin(names[i]);
    require(fake.stderr_writes == 2 * i + 1);
    end(id);
    require(fake.stderr_writes == 2 * i + 2);
  }
}

TEST(each_line_is_one_write_and_out_before_the_kernel_runs) {
  outcome o = play_traced(long_and_hostile_names, NULL);
  assert_contains(o.err, P "begin_parallel_for/a\\nb\\x1b[0m%s/1\n");
  assert_int_equal(occurrences(o.err, "\\n"), 60001);
  assert_int_equal(occurrences(o.err, "\n"), 5);
}

static void many_kernels(void) {
  for (int i = 0; i < 5000; i++) {
    kernel("k", 1);
  }
}

TEST(a_file_as_target) {
  outcome o = play_traced(many_kernels, WITH("KP_LOG=logs/trace-%r.log"));
  assert_lacks(o.err, P);
  const char *trace = run_file("logs/trace-0.log");
  assert_contains(trace, P "end_parallel_for/5000\n");
  assert_int_equal(occurrences(trace, "\n"), 10000);
  play_traced(one_kernel, WITH("KP_LOG=trace", "PMI_RANK=2", "KP_LOG_RANKS=all"));
  assert_string_equal(run_listing(), "out-r2.json out-r2.txt trace-r2");
}

static void trace_to_a_device(void) {
  require(symlink("/dev/null", "device") == 0);
  one_kernel();
}

TEST(ranks_may_share_a_device) {
  play_traced(trace_to_a_device, WITH("KP_LOG=device", "PMI_RANK=0", "PMI_SIZE=2"));
  assert_string_equal(run_listing(), "device out-r0.json out-r0.txt");
}

TEST(a_file_that_cannot_be_opened_gives_way_to_stderr) {
  outcome o = play_traced(one_kernel, WITH("KP_LOG=/dev/null/trace"));
  assert_contains(o.err, "kp: warning: cannot open /dev/null/trace for the trace: Not a directory");
  assert_contains(o.err, P "begin_parallel_for/k/1\n");
}

TEST(off_leaves_one_line) {
  outcome o = play_traced(every_event, WITH("KP_LOG= No "));
  assert_string_equal(trace_of(o), "");
  assert_int_equal(occurrences(o.err, "\n"), 1);
  assert_string_equal(run_listing(), "out.json out.txt");
}

RUN_TESTS(T(ranks_may_share_a_device), T(classic_format), T(stable_format_has_no_ids_or_addresses),
          T(timed_format_adds_to_every_end_line), T(fences_marks_and_dual_views_are_off_by_default),
          T(selection_by_event), T(selection_by_name_leaves_the_profile_whole),
          T(selection_by_rank), T(each_thread_has_its_own_depth), T(depth_is_never_negative),
          T(each_line_is_one_write_and_out_before_the_kernel_runs), T(a_file_as_target),
          T(a_file_that_cannot_be_opened_gives_way_to_stderr), T(off_leaves_one_line))
