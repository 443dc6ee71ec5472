// KP_TIMELINE and kp export --format perfetto, together.
#include "common/timeline/format.h"
#include "tests/support/scenario.h"
#include "tests/support/script.h"
#include "tests/support/workspace.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORDED(...) WITH("KP_TIMELINE=on", output_to("t"), __VA_ARGS__)

static const json_t *events_of(const char *input) {
  outcome o = KP("export", input, "--format", "perfetto", "-o", "trace");
  assert_exited_with(o, 0);
  return member(run_json(in_workspace("trace")), "traceEvents");
}

static bool is(const json_t *event, const char *phase, const char *name) {
  return !strcmp(string(event, "ph"), phase) && (!name || !strcmp(string(event, "name"), name));
}

static size_t count_of(const json_t *events, const char *phase, const char *name) {
  size_t count = 0;
  for (size_t i = 0; i < json_array_size(events); i++) {
    count += is(json_array_get(events, i), phase, name);
  }
  return count;
}

static const json_t *event_named(const json_t *events, const char *phase, const char *name,
                                 size_t skipped) {
  for (size_t i = 0; i < json_array_size(events); i++) {
    if (is(json_array_get(events, i), phase, name) && !skipped--) {
      return json_array_get(events, i);
    }
  }
  fail_msg("no event %s of %s", phase, name);
  return NULL;
}

static const json_t *slice(const json_t *events, const char *name) {
  assert_int_equal(count_of(events, "X", name), 1);
  return event_named(events, "X", name, 0);
}

static void *worker(void *unused) {
  kernel("on a worker", 500);
  return unused;
}

static void every_event(void) {
  uint32_t section;
  advance(1000);
  allocate("Host", "x", 0x1000, 800);
  tool.push("step");
  tool.create_section("phase", &section);
  tool.start_section(section);
  kernel_on(OPENMP, "a \"kernel\"\n\xff", 2500);
  kernel("very long", UINT64_C(5000000000));
  begin_copy("Host", "x", "Host", "y", 8);
  fence("wait", 250);
  tool.end_copy();
  tool.mark("checkpoint");
  tool.dual_view_sync("v", NULL, true);
  tool.pop();
  on_thread(worker, NULL);
  tool.stop_section(section);
  deallocate("Host", "x", 0x1000, 800);
}

static void check_every_event(const json_t *events) {
  const json_t *first = slice(events, "a \"kernel\"\n\\xff");
  assert_field(first, "ts", 1);
  assert_field(first, "dur", 2.5);
  assert_string_equal(string(first, "cat"), "for");
  assert_string_equal(string(member(first, "args"), "device"), "OpenMP");
  assert_field(slice(events, "very long"), "dur", 5000000);
  assert_field(slice(events, "step"), "dur", 5000002.75);
  assert_field(slice(events, "x <- y"), "dur", 0.25);
  assert_field(slice(events, "wait"), "ts", 5000003.5);
  assert_true(number(slice(events, "on a worker"), "tid") != number(first, "tid"));
  assert_int_equal(count_of(events, "M", "thread_name"), 2);
  assert_field(event_named(events, "b", "phase", 0), "ts", 1);
  assert_field(event_named(events, "e", "phase", 0), "ts", 5000004.25);
  assert_int_equal(count_of(events, "i", "checkpoint"), 1);
  assert_int_equal(count_of(events, "i", "dual_view_sync (device): v"), 1);
  assert_field(member(event_named(events, "C", "Host", 0), "args"), "bytes", 800);
  assert_field(member(event_named(events, "C", "Host", 1), "args"), "bytes", 0);
  assert_int_equal(count_of(events, "X", NULL), 6);
}

TEST(every_event_has_its_place) {
  workspace_clear();
  play(every_event, RECORDED(NULL));
  check_every_event(events_of("."));
  play(every_event, NULL);
  assert_string_equal(run_listing(), "out.json out.txt");
}

// The file is what every_event gave in version 1. Never regenerate it: add new ones.
TEST(the_first_version_opens_whole) {
  check_every_event(events_of(KP_SOURCE "/tests/fixtures/v1.timeline"));
  assert_string_equal(run_file("../stderr"), "");
}

static uint64_t seed;

static void tick(uint64_t ns) {
  advance(ns + 1);
}

static void random_events(void) {
  static uint8_t bytes[40000];
  for (size_t i = 0; i < sizeof bytes; i++) {
    bytes[i] = (uint8_t)next_random(&seed);
  }
  script s = {.tool = &tool, .pass_time = tick, .tidy = bytes[0] % 2};
  script_play(&s, bytes, sizeof bytes);
  script_close(&s);
}

typedef struct {
  double start, end;
} span;

static int by_start_then_longest(const void *left, const void *right) {
  const span *a = left;
  const span *b = right;
  return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                              : (a->end < b->end) - (a->end > b->end);
}

static void assert_slices_nest(const json_t *events) {
  static span spans[50000];
  static double ends[KP_COUNT(spans)];
  size_t count = 0;
  for (size_t i = 0; i < json_array_size(events) && count < KP_COUNT(spans); i++) {
    const json_t *event = json_array_get(events, i);
    if (is(event, "X", NULL)) {
      double start = round(1000 * number(event, "ts"));
      spans[count++] = (span){start, start + round(1000 * number(event, "dur"))};
    }
  }
  qsort(spans, count, sizeof *spans, by_start_then_longest);
  for (size_t i = 0, depth = 0; i < count; i++) {
    while (depth && ends[depth - 1] <= spans[i].start) {
      depth--;
    }
    assert_true(!depth || spans[i].end <= ends[depth - 1]);
    ends[depth++] = spans[i].end;
  }
}

TEST(slices_nest_whatever_the_events_and_none_is_lost) {
  for (uint64_t round = 0; round < 6; round++) {
    seed = round;
    play(random_events, RECORDED(NULL));
    double calls = sum_of(run_json(in_workspace("t.json")), "tree", "timed_calls");
    const json_t *events = events_of("t.timeline");
    size_t overlaps = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
      const json_t *event = json_array_get(events, i);
      overlaps += is(event, "b", NULL) && strcmp(string(event, "cat"), "section") != 0;
      // The profile times a region that is open at the end, but not a kernel.
      calls += json_object_get(json_object_get(event, "args"), "unfinished") &&
               strcmp(string(event, "cat"), "region") != 0;
    }
    assert_between(calls, 1000, 50000);
    assert_exactly((double)(count_of(events, "X", NULL) + overlaps), calls);
    assert_slices_nest(events);
  }
}

static void *busy_worker(void *unused) {
  tool.push("worker");
  for (int i = 0; i < 6000; i++) {
    kernel_on(i % 1000 ? SERIAL : CUDA, "k", 0);
  }
  tool.pop();
  return unused;
}

static void busy_threads(void) {
  pthread_t threads[3];
  for (size_t i = 0; i < KP_COUNT(threads); i++) {
    require(pthread_create(&threads[i], NULL, busy_worker, NULL) == 0);
  }
  for (size_t i = 0; i < KP_COUNT(threads); i++) {
    pthread_join(threads[i], NULL);
  }
}

TEST(none_is_lost_or_doubled_while_another_thread_writes_the_buffers) {
  play_in_real_time(busy_threads, RECORDED("KP_INTERVAL=0.001", "KP_SAMPLE=3"));
  const json_t *events = events_of("t.timeline");
  assert_int_equal(count_of(events, "X", "k"), 18000);
  assert_int_equal(count_of(events, "X", "worker"), 3);
  assert_int_equal(count_of(events, "M", "thread_name"), 3);
}

static int last_signal;

static void die_in_a_kernel(void) {
  start_with_fake_clock();
  tool.push("main");
  for (int i = 0; i < 10000; i++) {
    kernel("k", 1000);
  }
  begin("last");
  advance(7000);
  (void)raise(last_signal);
}

TEST(a_crash_leaves_what_was_open) {
  last_signal = SIGSEGV;
  run_to_any_end(die_in_a_kernel, RECORDED("KP_LOG=off"));
  const json_t *events = events_of("t.timeline");
  assert_int_equal(count_of(events, "X", "k"), 10000);
  assert_field(slice(events, "last"), "dur", 7);
  assert_field(slice(events, "main"), "dur", 10007);
  assert_true(json_is_true(member(member(slice(events, "last"), "args"), "unfinished")));

  last_signal = SIGKILL;
  run_to_any_end(die_in_a_kernel, RECORDED("KP_LOG=off"));
  events = events_of("t.timeline");
  assert_in_range(count_of(events, "X", "k"), 10000 - 4096, 9999);
  assert_field(slice(events, "main"), "dur", (double)count_of(events, "X", "k"));
}

static off_t size_of(const char *name) {
  struct stat status;
  assert_int_equal(stat(in_workspace(name), &status), 0);
  return status.st_size;
}

TEST(a_file_converts_up_to_any_cut) {
  play(every_event, RECORDED(NULL));
  size_t later = SIZE_MAX;
  for (off_t size = size_of("t.timeline") - (off_t)sizeof(kp_long_record);
       size >= (off_t)sizeof(kp_timeline_header); size -= 52) {
    assert_int_equal(truncate(in_workspace("t.timeline"), size), 0);
    size_t count = json_array_size(events_of("t.timeline"));
    assert_in_range(count, 1, later);
    later = count;
    assert_contains(run_file("../stderr"), "t.timeline is cut short");
  }
  play(every_event, RECORDED(NULL));
  assert_int_equal(truncate(in_workspace("t.timeline"), size_of("t.timeline") + 4096), 0);
  check_every_event(events_of("t.timeline"));
}

static void one_kernel(void) {
  kernel("k", 1);
}

TEST(ranks_share_one_axis) {
  workspace_clear();
  play_in_real_time(one_kernel, RECORDED("PMI_RANK=1", "PMI_SIZE=2"));
  usleep(50000);
  play_in_real_time(one_kernel, RECORDED("PMI_RANK=0", "PMI_SIZE=2"));
  const json_t *events = events_of(".");
  const json_t *rank_0 = event_named(events, "X", "k", 0);
  const json_t *rank_1 = event_named(events, "X", "k", 1);
  assert_contains(string(member(event_named(events, "M", "process_name", 1), "args"), "name"),
                  "rank 1: ");
  assert_true(number(rank_0, "pid") != number(rank_1, "pid"));
  assert_between(number(rank_0, "ts") - number(rank_1, "ts"), 49000, 100e6);
}

static void assert_refused(const char *name, const char *cause) {
  workspace_write("kept", "as it was");
  outcome o = KP("export", name, "--format", "perfetto", "-o", "kept");
  assert_exited_with(o, 2);
  assert_contains(o.err, name);
  assert_contains(o.err, cause);
  assert_string_equal(run_file(in_workspace("kept")), "as it was");
}

static void overwrite(long offset, uint32_t value) {
  play(every_event, RECORDED(NULL));
  FILE *file = fopen(in_workspace("t.timeline"), "r+e");
  assert_true(file && !fseek(file, offset, SEEK_SET) && fwrite(&value, sizeof value, 1, file) &&
              !fclose(file));
}

TEST(bad_input_is_named) {
  assert_refused("absent", "No such file");
  workspace_write("empty", "");
  assert_refused("empty", "it is empty");
  workspace_write("short", "kp-time");
  assert_refused("short", "cut short within its header");
  overwrite(offsetof(kp_timeline_header, version), KP_TIMELINE_VERSION + 1);
  assert_refused("t.timeline", "newer");
  assert_refused("t.json", "not a kp timeline");
  overwrite(sizeof(kp_timeline_header), KP_FIRST_RECORD_TYPE + 99);
  assert_refused("t.timeline", "byte 176 is of no known type");
  overwrite(sizeof(kp_timeline_header), 7);
  assert_refused("t.timeline", "belongs to no thread");
}

static const char *warnings_of(const char *input) {
  events_of(input);
  return run_file("../stderr");
}

TEST(missing_ranks_and_other_runs_get_a_warning) {
  workspace_clear();
  play(one_kernel, RECORDED("PMI_RANK=0", "PMI_SIZE=2", "SLURM_JOB_ID=7"));
  assert_string_equal(warnings_of("t-r0.timeline"), "");
  assert_contains(warnings_of("."), "has 1 of the run's 2 ranks");
  play(one_kernel, RECORDED("PMI_RANK=1", "PMI_SIZE=2", "SLURM_JOB_ID=7"));
  assert_string_equal(warnings_of("."), "");
  play(one_kernel, RECORDED("PMI_RANK=1", "PMI_SIZE=2", "SLURM_JOB_ID=8"));
  assert_contains(warnings_of("."), "different runs, such as ./t-r0.timeline and ./t-r1.timeline");
  play(one_kernel, RECORDED("PMI_RANK=1", "PMI_SIZE=3", "SLURM_JOB_ID=7"));
  assert_contains(warnings_of("."), "different runs");
}

TEST(the_same_timeline_twice_is_refused) {
  workspace_clear();
  play(one_kernel, RECORDED(NULL));
  assert_int_equal(symlink("t.timeline", in_workspace("copy.timeline")), 0);
  outcome o = KP("export", ".", "--format", "perfetto");
  assert_exited_with(o, 2);
  assert_contains(o.err, "given twice: in ./copy.timeline and in ./t.timeline");
  assert_string_equal(o.out, "");
}

TEST(a_timeline_that_cannot_be_written_costs_one_warning) {
  workspace_clear();
  assert_int_equal(symlink("/dev/full", in_workspace("t.timeline")), 0);
  outcome o = play(every_event, RECORDED(NULL));
  assert_int_equal(occurrences(o.err, "cannot write the timeline"), 1);
  assert_field(named(run_json(in_workspace("t.json")), "regions", "step"), "calls", 1);
}

RUN_TESTS(T(every_event_has_its_place), T(the_first_version_opens_whole),
          T(slices_nest_whatever_the_events_and_none_is_lost),
          T(none_is_lost_or_doubled_while_another_thread_writes_the_buffers),
          T(a_crash_leaves_what_was_open), T(a_file_converts_up_to_any_cut),
          T(ranks_share_one_axis), T(bad_input_is_named),
          T(missing_ranks_and_other_runs_get_a_warning), T(the_same_timeline_twice_is_refused),
          T(a_timeline_that_cannot_be_written_costs_one_warning))
