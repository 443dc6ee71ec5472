// What a profile says of a region's insides.
#include "tests/cli/made_profile.h"

#define MS UINT64_C(1000000)

static void nested_work(void) {
  tool.push("solve");
  advance(1);
  uint64_t outer = begin("outer");
  kernel("inner", 10);
  advance(20);
  end(outer);
  begin_copy("Host", "a", "Host", "b", 8);
  kernel("Kokkos::ViewCopy-1D", 100);
  advance(200);
  tool.end_copy();
  tool.push("solve");
  kernel("again", 1000);
  tool.pop();
  tool.pop();
  tool.push("output");
  advance(5000);
  tool.pop();
}

TEST(time_in_kernels_counts_each_moment_once) {
  outcome o = play(nested_work, NULL);
  assert_field(node(o.profile, "solve"), "kernel_ns", 1130);
  assert_field(node(o.profile, "solve>solve"), "kernel_ns", 1000);
  assert_field(named(o.profile, "regions", "solve"), "kernel_ns", 1130);
  assert_field(named(o.profile, "regions", "output"), "kernel_ns", 0);
  assert_null(json_object_get(node(o.profile, "solve>outer"), "kernel_ns"));
  assert_null(json_object_get(node(o.profile, "solve>a <- b"), "kernel_ns"));
}

TEST(a_released_profile_gets_it_too_in_the_last_column) {
  const char *file = KP_SOURCE "/tests/fixtures/v1-merged.json";
  workspace_clear();
  KP("merge", file, "-o", "new.json");
  assert_field(named(run_json(in_workspace("new.json")), "regions", "solve"), "kernel_ns",
               3032774 + 2597080 + 2592119);
  assert_contains(KP("export", file, "--format", "csv", "--table", "regions").out,
                  ",ranks_max_rank,kernel_ns\n");
  assert_lacks(KP("export", file, "--format", "csv").out, "kernel_ns");
}

static void vendor_library(void) {
  device_kernel("first", MS);
  for (int i = 0; i < 40; i++) {
    tool.push("gemm");
    advance(MS);
    device_enqueue(3 * MS);
    tool.pop();
    tool.push("host");
    advance(2 * MS);
    device_kernel("k", MS);
    tool.pop();
  }
}

TEST(a_regions_wait_for_the_device_is_told_from_its_host_work) {
  const char *const settings[] = {NULL, "KP_SAMPLE=4"};
  for (size_t i = 0; i < KP_COUNT(settings); i++) {
    outcome o = play(vendor_library, WITH(settings[i]));
    assert_field(named(o.profile, "regions", "gemm"), "self_ns", 160 * MS);
    assert_between(number(named(o.profile, "regions", "gemm"), "device_wait_ns"), 120 * MS - 1,
                   120 * MS);
  }
  assert_null(json_object_get(named(play(vendor_library, NULL).profile, "regions", "host"),
                              "device_wait_ns"));
}

static void graph_with_a_region(void) {
  tool.push("around");
  advance(1);
  fence("Kokkos::DefaultGraph::submit: fencing before launching graph nodes", 0);
  advance(1);
  unsigned before = tool_fences;
  tool.push("in a node");
  tool.pop();
  require(tool_fences == before);
  tool.pop();
  require(tool_fences == before + 1);
  fence("Kokkos::DefaultGraph::submit: fencing before launching graph nodes", 0);
  kernel("after", 1);
  require(tool_fences == before + 3);
}

TEST(no_fence_is_made_while_a_graph_may_be_running) {
  assert_field(play(graph_with_a_region, WITH("KP_FENCE=always")).run, "skipped_fences", 2);
}

RUN_TESTS(T(time_in_kernels_counts_each_moment_once),
          T(a_released_profile_gets_it_too_in_the_last_column),
          T(a_regions_wait_for_the_device_is_told_from_its_host_work),
          T(no_fence_is_made_while_a_graph_may_be_running))
