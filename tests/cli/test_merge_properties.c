// Random ranks merge to the same profile in any order and grouping, from files or inside the job.
#include "cli/read/reader.h"
#include "common/base/scratch.h"
#include "common/json/profile_json.h"
#include "common/model/merge.h"
#include "tests/support/compare.h"
#include "tests/support/network.h"
#include "tests/support/scenario.h"
#include "tests/support/script.h"
#include "tests/support/workspace.h"

#include <stdio.h>
#include <stdlib.h>

enum {
  RANKS = 11
};

static kp_scratch memory;
static kp_profile ranks[RANKS];
static json_t *documents[RANKS];
static uint64_t seed;

static void random_events(void) {
  uint8_t bytes[700];
  for (size_t i = 0; i < sizeof bytes; i++) {
    bytes[i] = (uint8_t)next_random(&seed);
  }
  script s = {.tool = &tool, .pass_time = advance, .tidy = bytes[0] % 4};
  script_play(&s, bytes, sizeof bytes);
  script_close(&s);
}

static void read_into(kp_profile *profile, const char *text) {
  kp_problem problem;
  kp_profile_init(profile, &memory.arena);
  FILE *file = fmemopen((char *)text, strlen(text), "r");
  if (!kp_profile_read(profile, file, &problem)) {
    fail_msg("%s", problem.text);
  }
  (void)fclose(file);
}

static void record_ranks(uint64_t first_seed) {
  kp_scratch_release(&memory);
  workspace_clear();
  for (size_t rank = 0; rank < RANKS; rank++) {
    char setting[32];
    char name[32];
    (void)snprintf(setting, sizeof setting, "PMI_RANK=%zu", rank);
    (void)snprintf(name, sizeof name, "p-r%zu.json", rank);
    seed = first_seed * RANKS + rank;
    play(random_events, WITH(setting, "PMI_SIZE=11", output_to("p")));
    const char *text = run_file(in_workspace(name));
    read_into(&ranks[rank], text);
    json_decref(documents[rank]);
    documents[rank] = json_loads(text, 0, NULL);
  }
}

static const char *text_of(const kp_profile *profile) {
  static char buffer[8 << 20];
  kp_out out = kp_out_over(buffer, sizeof buffer);
  kp_profile_write_json(&out, profile);
  return kp_out_string(&out);
}

static void assert_text_is(const char *text, const json_t *expected) {
  json_t *document = json_loads(text, 0, NULL);
  assert_same_profile(expected, document, NULL);
  json_decref(document);
}

// Each group goes through a file's text, as it does between two calls of kp merge.
// NOLINTNEXTLINE(misc-no-recursion): at most RANKS deep.
static void merge_in_groups(kp_profile *into, const size_t *order, size_t count) {
  kp_profile_init(into, &memory.arena);
  for (size_t at = 0, size; at < count; at += size) {
    size = 1 + random_below(&seed, (uint32_t)KP_MAX(count - at - 1, 1));
    kp_profile group;
    if (size > 1) {
      merge_in_groups(&group, order + at, size);
      read_into(&group, text_of(&group));
    }
    kp_profile_merge(into, size > 1 ? &group : &ranks[order[at]]);
  }
  kp_profile_order(into);
}

static const kp_profile *profile_of(size_t rank, void *absent) {
  return absent && rank == *(size_t *)absent ? NULL : &ranks[rank];
}

static const char *published;

static bool publish(kp_profile *merged, void *unused) {
  (void)unused;
  published = text_of(merged);
  return true;
}

// Returns the verdict, which must be the same on every rank.
static kp_verdict reduce(simulated_job job) {
  simulated_rank results[RANKS];
  published = NULL;
  job.profile_of = profile_of;
  job.publish = job.publish ? job.publish : publish;
  simulate_reduction(&job, results);
  for (size_t rank = 1; rank < job.size; rank++) {
    assert_memory_equal(&results[rank].verdict, &results[0].verdict, sizeof(kp_verdict));
  }
  assert_int_equal(published != NULL, results[0].verdict.result == KP_REDUCED);
  return results[0].verdict;
}

static bool is_same_kernel(const json_t *a, const json_t *b) {
  return json_equal(member(a, "name"), member(b, "name")) &&
         json_equal(member(a, "kind"), member(b, "kind")) &&
         json_equal(member(a, "device"), member(b, "device"));
}

static void check_against_the_files(const json_t *merged) {
  double totals[RANKS];
  size_t present = 0;
  double sum = 0;
  double calls = 0;
  double most = -1;
  size_t slowest = 0;
  for (size_t rank = 0; rank < RANKS; rank++) {
    for (size_t i = 0; i < length(documents[rank], "kernels"); i++) {
      const json_t *row = json_array_get(member(documents[rank], "kernels"), i);
      if (is_same_kernel(row, merged)) {
        double total = totals[present++] = json_number_value(member(row, "total_ns"));
        sum += total;
        calls += number(row, "calls");
        slowest = total > most ? rank : slowest;
        most = fmax(most, total);
      }
    }
  }
  double squares = 0;
  for (size_t i = 0; i < present; i++) {
    squares += pow(totals[i] - sum / (double)present, 2);
  }
  const json_t *spread = member(merged, "ranks");
  double stddev = sqrt(squares / (double)KP_MAX(present, 1));
  assert_field(merged, "calls", calls);
  assert_exactly(json_number_value(member(merged, "total_ns")), sum);
  assert_field(spread, "present", (double)present);
  assert_field(spread, "max_ns", most);
  assert_field(spread, "max_rank", (double)slowest);
  assert_between(number(spread, "stddev_ns"), stddev * 0.999999 - 0.001, stddev * 1.000001 + 0.001);
}

TEST(order_grouping_and_place_make_no_difference) {
  for (uint64_t round = 1; round <= 3; round++) {
    record_ranks(round);
    outcome o = KP("merge", ".");
    assert_string_equal(o.err, "");
    json_t *expected = json_loads(o.out, 0, NULL);
    assert_int_equal(length(expected, "ranks"), RANKS);
    assert_in_range(length(expected, "tree"), 50, 5000);
    for (size_t i = 0; i < length(expected, "kernels"); i++) {
      check_against_the_files(json_array_get(member(expected, "kernels"), i));
    }
    assert_int_equal(reduce((simulated_job){.size = RANKS}).result, KP_REDUCED);
    assert_text_is(published, expected);
    size_t order[RANKS] = {0};
    for (int shuffle = 0; shuffle < 4; shuffle++) {
      for (size_t i = 0; i < RANKS; i++) {
        size_t other = random_below(&seed, (uint32_t)i + 1);
        order[i] = order[other];
        order[other] = i;
      }
      kp_profile merged;
      merge_in_groups(&merged, order, RANKS);
      assert_text_is(text_of(&merged), expected);
    }
    json_decref(expected);
  }
}

TEST(a_profile_reads_back_as_it_was_written) {
  for (size_t rank = 0; rank < RANKS; rank++) {
    assert_text_is(text_of(&ranks[rank]), documents[rank]);
  }
}

TEST(all_hear_of_a_rank_without_a_profile) {
  for (size_t size = 1; size <= 6; size++) {
    for (size_t absent = 0; absent < size; absent++) {
      kp_verdict verdict = reduce((simulated_job){.size = size, .context = &absent});
      assert_int_equal(verdict.result, KP_NO_PROFILE);
      assert_int_equal(verdict.rank, absent);
    }
  }
}

TEST(all_hear_of_any_mapping_that_fails) {
  fake.maps = 0;
  reduce((simulated_job){.size = 5});
  uint64_t count = fake.maps;
  size_t failures = 0;
  for (uint64_t n = 1; n <= count; n++) {
    // The ranks race, so the nth mapping is not the same one each time.
    kp_verdict verdict = {KP_REDUCED, 0};
    for (int tries = 0; tries < 5 && verdict.result == KP_REDUCED; tries++) {
      fake.maps = 0;
      fake.first_failing_map = fake.last_failing_map = n;
      verdict = reduce((simulated_job){.size = 5});
      fake.last_failing_map = 0;
      // A hash table does without its larger array.
      assert_true(verdict.result == KP_NO_MEMORY || verdict.result == KP_REDUCED);
    }
    failures += verdict.result == KP_NO_MEMORY;
  }
  assert_in_range(failures, 20, count);
}

static size_t tampered_byte;

// A profile starts with the version's length, the version and the count of metrics.
static void change_header(size_t from, char *data, size_t bytes) {
  if (from == 3 && bytes > 100) {
    data[tampered_byte] ^= 0x40;
  }
}

TEST(a_profile_with_another_header_is_refused) {
  for (tampered_byte = 0; tampered_byte < 2 * sizeof(uint32_t) + sizeof KP_VERSION;
       tampered_byte++) {
    kp_verdict verdict = reduce((simulated_job){.size = 5, .tamper = change_header});
    assert_int_equal(verdict.result, KP_BAD_MESSAGE);
    assert_int_equal(verdict.rank, 2);
  }
}

static bool refuse(kp_profile *merged, void *unused) {
  (void)merged, (void)unused;
  return false;
}

TEST(all_hear_that_rank_0_could_not_write) {
  assert_int_equal(reduce((simulated_job){.size = 4, .publish = refuse}).result, KP_NOT_PUBLISHED);
}

RUN_TESTS(T(order_grouping_and_place_make_no_difference), T(a_profile_reads_back_as_it_was_written),
          T(all_hear_of_a_rank_without_a_profile), T(all_hear_of_any_mapping_that_fails),
          T(a_profile_with_another_header_is_refused), T(all_hear_that_rank_0_could_not_write))
