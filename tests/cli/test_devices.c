// Jobs whose ranks use different GPUs: files keep the devices apart, and reports join them.
#include "common/base/compiler.h"
#include "tests/support/scenario.h"
#include "tests/support/workspace.h"

#include <stdio.h>
#include <string.h>

#define MS UINT64_C(1000000)

enum {
  RANKS = 4
};

static unsigned rank;

static uint32_t gpu(unsigned number) {
  return CUDA | number << 17;
}

static void step_on(uint32_t device_id) {
  tool.push("step");
  device_kernel_on(device_id, "work", rank == 2 ? 900 * MS : 100 * MS);
  device_kernel_on(device_id, "work", (rank + 1) * MS);
  kernel("on the host", MS);
  tool.pop();
}

static void the_same_number(void) {
  step_on(gpu(0));
}

static void one_each(void) {
  step_on(gpu(rank));
}

static void one_each_with_two_instances(void) {
  step_on(gpu(rank));
  step_on(gpu(rank) + 1);
}

static void two_on_rank_1(void) {
  step_on(gpu(rank));
  if (rank == 1) {
    step_on(gpu(0));
  }
}

static void every_number(void) {
  for (unsigned number = 0; number < 128; number++) {
    step_on(gpu(number));
  }
}

static void record_job(void (*events)(void)) {
  workspace_clear();
  for (rank = 0; rank < RANKS; rank++) {
    char setting[32];
    (void)snprintf(setting, sizeof setting, "PMI_RANK=%u", rank);
    play(events, WITH(setting, "PMI_SIZE=4", "KP_SNAPSHOT=off", output_to("ranks/p")));
  }
  assert_string_equal(KP("merge", "ranks", "-o", "job.json").err, "");
}

static const char *devices_of(size_t index) {
  return string(json_array_get(member(run_json(in_workspace("job.json")), "ranks"), index),
                "devices");
}

// Without the line that names the device, and the table that has the processes' ids.
static void keep_figures(char *kept, size_t capacity, const char *view) {
  const char *text = strchr(KP("report", "job.json", "--view", view).out, '\n');
  const char *spreads = strstr(text, "\nKernels, time per rank");
  assert_in_range(snprintf(kept, capacity, "%s", spreads ? spreads : text), 200, capacity - 1);
  for (char *device = kept; (device = strstr(device, "Cuda:")); device++) {
    device[strlen("Cuda:")] = 'N';
  }
}

TEST(a_device_each_reads_as_if_all_had_the_same_number) {
  static const char *const views[] = {"kernels", "tree", "bottom-up", "ranks"};
  static char expected[KP_COUNT(views)][4096];
  record_job(the_same_number);
  assert_lacks(KP("report", "job.json").out, "Cuda:*");
  for (size_t i = 0; i < KP_COUNT(views); i++) {
    keep_figures(expected[i], sizeof expected[i], views[i]);
  }
  record_job(one_each);
  for (size_t i = 0; i < KP_COUNT(views); i++) {
    char figures[sizeof expected[i]];
    keep_figures(figures, sizeof figures, views[i]);
    assert_string_equal(figures, expected[i]);
  }
}

TEST(every_display_joins_them) {
  record_job(one_each);
  const char *summary = KP("report", "ranks").out;
  assert_contains(summary, "Cuda:*");
  assert_contains(summary, "above all in \"work\"");
  assert_int_equal(occurrences(summary, "Cuda:2"), 1); // In the list of ranks.
  assert_contains(KP("html", "job.json").out, "Cuda:*");
  assert_contains(KP("top", "--once", "job.json").out, "Cuda:*");
  assert_int_equal(occurrences(KP("diff", "job.json", "ranks").out, "  work "), 1);
}

TEST(files_and_by_device_keep_them_apart) {
  record_job(one_each);
  assert_int_equal(length(run_json(in_workspace("job.json")), "kernels"), RANKS + 1);
  assert_string_equal(devices_of(2), "Cuda:2");
  assert_int_equal(occurrences(KP("export", "job.json", "--format", "csv").out, ",Cuda:"), RANKS);
  const char *view = KP("report", "job.json", "--by-device", "--view", "kernels").out;
  assert_int_equal(occurrences(view, "  work "), RANKS);
  assert_lacks(view, "Cuda:*");
}

TEST(instances_stay_apart) {
  record_job(one_each_with_two_instances);
  assert_string_equal(devices_of(3), "Cuda:3");
  const char *view = KP("report", "job.json", "--view", "kernels").out;
  assert_int_equal(occurrences(view, "  work "), 2);
  assert_contains(view, "Cuda:*#1");
  assert_contains(view, "Cuda:*#2");
}

TEST(nothing_is_joined_if_a_rank_has_several) {
  record_job(two_on_rank_1);
  assert_string_equal(devices_of(1), "Cuda:0 Cuda:1");
  assert_lacks(KP("report", "job.json").out, "Cuda:*");
  record_job(every_number);
  assert_contains(KP("report", "job.json").out, ", ..., 4 ranks, finalized\n");
  assert_true(kp_ends_with(devices_of(0), " ..."));
}

RUN_TESTS(T(a_device_each_reads_as_if_all_had_the_same_number), T(every_display_joins_them),
          T(files_and_by_device_keep_them_apart), T(instances_stay_apart),
          T(nothing_is_joined_if_a_rank_has_several))
