// Seeded random sequences of callbacks keep the profile's invariants.
#include "tests/support/scenario.h"
#include "tests/support/script.h"

#include <stdio.h>

enum {
  PARTS = 6,
  PART_BYTES = 600,
};

static uint64_t seed;
static bool tidy, threaded;
static script played;

static void *play_part(void *unused) {
  uint8_t bytes[PART_BYTES];
  for (size_t i = 0; i < sizeof bytes; i++) {
    bytes[i] = (uint8_t)next_random(&seed);
  }
  script_play(&played, bytes, sizeof bytes);
  return unused;
}

static void play_randomly(void) {
  played = (script){.tool = &tool, .pass_time = advance, .tidy = tidy};
  for (int part = 0; part < PARTS; part++) {
    if (threaded && part % 2) {
      on_thread(play_part, NULL);
    } else {
      play_part(NULL);
    }
  }
  if (tidy) {
    script_close(&played);
  }
  char sent[256];
  (void)snprintf(sent, sizeof sent,
                 "{\"kernels\":%zu,\"regions\":%zu,\"copies\":%zu,\"fences\":%zu,"
                 "\"allocated_bytes\":%zu,\"freed_bytes\":%zu,\"passed_ns\":%zu,\"busy_ns\":%zu}",
                 (size_t)played.kernels, (size_t)played.regions, (size_t)played.copies,
                 (size_t)played.fences, (size_t)played.allocated_bytes, (size_t)played.freed_bytes,
                 (size_t)played.passed_ns, (size_t)played.busy_ns);
  write_file("sent.json", sent);
}

static double or_zero(const json_t *row, const char *key) {
  return json_number_value(member(row, key));
}

static void assert_sound(const json_t *row, double passed_ns) {
  assert_between(or_zero(row, "max_ns"), 0, passed_ns);
  assert_between(or_zero(row, "total_ns"), 0, number(row, "calls") * passed_ns);
  assert_between(number(row, "timed_calls"), 0, number(row, "calls"));
  double counted = 0;
  const json_t *bins = member(row, "histogram");
  for (size_t i = 0; i < json_array_size(bins); i++) {
    counted += json_number_value(json_array_get(json_array_get(bins, i), 1));
  }
  assert_field(row, "timed_calls", counted);
  if (counted > 0) {
    assert_between(number(row, "p50_ns"), number(row, "min_ns"), number(row, "p99_ns"));
    assert_between(number(row, "p99_ns"), number(row, "p50_ns"), number(row, "max_ns"));
  }
}

static void assert_tree(const json_t *tree, double passed_ns) {
  static double children_ns[PARTS * PART_BYTES];
  memset(children_ns, 0, sizeof children_ns);
  for (size_t i = json_array_size(tree); i--;) {
    const json_t *row = json_array_get(tree, i);
    assert_sound(row, passed_ns);
    assert_field(row, "id", (double)i);
    if (tidy) {
      assert_field(row, "self_ns", number(row, "total_ns") - children_ns[i]);
    }
    if (!json_is_null(member(row, "parent"))) {
      assert_between(number(row, "parent"), 0, (double)i - 1);
      children_ns[(size_t)number(row, "parent")] += or_zero(row, "total_ns");
    }
  }
}

static void assert_invariants(outcome o) {
  static const char *const tables[] = {"kernels", "regions", "copies", "fences"};
  const json_t *sent = run_json("sent.json");
  double calls = 0;
  for (size_t t = 0; t < KP_COUNT(tables); t++) {
    assert_field(sent, tables[t], sum_of(o.profile, tables[t], "calls"));
    calls += number(sent, tables[t]);
  }
  assert_exactly(sum_of(o.profile, "tree", "calls"), calls);
  double passed_ns = number(sent, "passed_ns");
  assert_field(o.run, "wall_ns", passed_ns);
  assert_tree(member(o.profile, "tree"), passed_ns);
  for (size_t i = 0; i < length(o.profile, "kernels"); i++) {
    assert_sound(json_array_get(member(o.profile, "kernels"), i), passed_ns);
  }
  for (size_t i = 0; i < length(o.profile, "spaces"); i++) {
    const json_t *space = json_array_get(member(o.profile, "spaces"), i);
    assert_field(space, "peak_bytes", sum_of(space, "at_peak", "bytes"));
  }
  assert_field(sent, "allocated_bytes", sum_of(o.profile, "spaces", "total_bytes"));
  assert_field(sent, "freed_bytes", sum_of(o.profile, "spaces", "dead_bytes"));
  assert_exactly(sum_of(o.profile, "live", "bytes"), sum_of(o.profile, "spaces", "live_bytes"));
  assert_exactly(sum_of(o.profile, "live", "count"), sum_of(o.profile, "spaces", "live_objects"));
  if (!threaded) {
    assert_between(number(o.run, "kernel_ns"), 0, number(o.run, "wall_ns"));
  }
  if (tidy) {
    assert_field(sent, "busy_ns", sum_of(o.profile, "tree", "self_ns"));
    assert_field(o.run, "wall_ns",
                 number(o.run, "kernel_ns") + sum_of(o.profile, "gaps", "total_ns"));
  }
}

static void check_seeds(uint64_t count) {
  for (uint64_t i = 1; i <= count; i++) {
    seed = i;
    assert_invariants(
        play(play_randomly, i % 4 ? NULL : WITH("KP_LOG=trace", "KP_LOG_EVENTS=all")));
  }
}

TEST(calls_that_nest_split_their_time_exactly) {
  tidy = true;
  threaded = false;
  check_seeds(40);
}

TEST(any_sequence_keeps_the_invariants) {
  tidy = threaded = false;
  check_seeds(80);
}

TEST(also_when_it_moves_between_threads) {
  tidy = false;
  threaded = true;
  check_seeds(40);
}

RUN_TESTS(T(calls_that_nest_split_their_time_exactly), T(any_sequence_keeps_the_invariants),
          T(also_when_it_moves_between_threads))
