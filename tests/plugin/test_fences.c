// Fencing, against the stand-in asynchronous device.
#include "tests/support/scenario.h"

#include <pthread.h>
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
  outcome o = play_expecting(10, host_only, WITH("KP_FENCE=always"));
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
  assert_field(o.run, "skipped_fences", 12);
  assert_contains(o.err, "\"nested on the device\" could not be fenced");
  play_expecting(0, inside_a_host_kernel, NULL);
}

#define SECOND_QUEUE (CUDA + 1)
#define SECOND_DEVICE (CUDA + (1 << 17))

static void spans_with_outside_work(void) {
  uint32_t section;
  tool.create_section("section", &section);
  for (int i = 0; i < 3; i++) {
    tool.push("library call"); // On the hot path by the time that the device appears.
    tool.pop();
  }
  tool.push("main");
  device_kernel("first", 10);
  device_enqueue(7000);
  tool.push("library call");
  device_enqueue(300);
  device_enqueue_on(SECOND_QUEUE, 500);
  tool.pop();
  device_enqueue_on(SECOND_DEVICE, 60000);
  tool.start_section(section);
  device_enqueue_on(SECOND_QUEUE, 40);
  tool.stop_section(section);
  device_enqueue(800000);
  begin_copy("Cuda", "a", "Host", "b", 8);
  device_enqueue(2);
  tool.end_copy();
  kernel_on(OPENMP, "host", 1);
  device_enqueue(9000000);
  tool.pop();
  tool.push("library call");
  device_enqueue(4);
  tool.pop();
}

TEST(regions_sections_and_copies_get_the_work_enqueued_in_them) {
  static const struct {
    const char *setting;
    unsigned fences;
  } modes[] = {{"KP_FENCE=auto", 11}, {"KP_FENCE=always", 20}};
  for (size_t i = 0; i < KP_COUNT(modes); i++) {
    outcome o = play_expecting(modes[i].fences, spans_with_outside_work, WITH(modes[i].setting));
    assert_field(node(o.profile, "main>library call"), "total_ns", 500);
    assert_field(node(o.profile, "library call"), "total_ns", 4);
    assert_field(named(o.profile, "sections", "section"), "total_ns", 40);
    assert_field(node(o.profile, "main>a <- b"), "total_ns", 2);
    assert_field(node(o.profile, "main>host"), "total_ns", 1);
    assert_field(node(o.profile, "main"), "total_ns", 9867553);
    assert_field(o.run, "tool_fences", modes[i].fences);
    assert_field(o.run, "tool_fence_ns", 9867556);
    assert_contains(line_with(o.summary, "KP_FENCE="), "9.87 ms");
  }
  outcome o = play_expecting(0, spans_with_outside_work, WITH("KP_FENCE=never"));
  assert_field(node(o.profile, "main"), "total_ns", 1);
}

static pthread_barrier_t turns;

static void *keep_pushing(void *unused) {
  for (int i = 0; i < 4; i++) {
    if (i == 3) {
      pthread_barrier_wait(&turns);
      pthread_barrier_wait(&turns);
    }
    tool.push("on a worker");
    device_enqueue(i == 3 ? 50 : 0);
    tool.pop();
  }
  return unused;
}

static void device_memory_appears(void) {
  pthread_t worker;
  require(!pthread_barrier_init(&turns, NULL, 2) &&
          !pthread_create(&worker, NULL, keep_pushing, NULL));
  pthread_barrier_wait(&turns);
  allocate("HIP", "x", 0x1000, 8);
  pthread_barrier_wait(&turns);
  pthread_join(worker, NULL);
}

TEST(device_memory_starts_the_fences_on_every_thread) {
  outcome o = play_expecting(2, device_memory_appears, WITH("KP_SNAPSHOT=off"));
  assert_field(node(o.profile, "on a worker"), "total_ns", 50);
}

static void on_several_queues(void) {
  device_kernel_on(CUDA, "k", 1);
  device_kernel_on(SECOND_QUEUE, "k", 20);
  device_kernel_on(SECOND_DEVICE + 4, "k", 300);
}

TEST(devices_and_instances_stay_apart) {
  outcome o = play_expecting(6, on_several_queues, NULL);
  assert_field(find_row(o.profile, "kernels", "device", "Cuda:0#1"), "total_ns", 1);
  assert_field(find_row(o.profile, "kernels", "device", "Cuda:0#2"), "total_ns", 20);
  assert_field(find_row(o.profile, "kernels", "device", "Cuda:1"), "total_ns", 300);
}

// The id's variable stays on the stack, above every later one, and is used for something else.
static void after_an_exception(void) {
  volatile uint64_t variable[1];
  tool.begin_for("throws", SERIAL, (uint64_t *)variable);
  variable[0] = 0;
  for (int i = 0; i < 100; i++) {
    device_kernel("later", 1);
  }
  fence("drains", 0);
  device_kernel("last", 1000);
}

TEST(the_guard_is_cleared_when_a_host_kernel_never_ends) {
  skip_under_qemu(); // It has no process_vm_readv, through which the tool reads the variable.
  outcome o = play(after_an_exception, NULL);
  assert_field(node(o.profile, "last"), "total_ns", 1000);
  assert_between(number(o.run, "skipped_fences"), 1, 128);
  assert_exactly(number(o.run, "skipped_fences") + number(o.run, "tool_fences"), 202);
}

static void host_kernel_after_a_failed_copy(void) {
  begin_copy("Host", "a", "Host", "b", 8);
  uint64_t id;
  tool.begin_for("running", OPENMP, &id);
  unsigned before = tool_fences;
  for (int i = 0; i < 100; i++) {
    device_kernel("nested", 1);
  }
  require(tool_fences == before);
  tool.end_for(id);
  device_enqueue(5000);
  device_kernel("last", 1000);
}

TEST(a_running_host_kernel_is_not_buried_with_a_dead_call_beneath_it) {
  outcome o = play(host_kernel_after_a_failed_copy, NULL);
  assert_field(node(o.profile, "last"), "total_ns", 1000);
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
          T(regions_sections_and_copies_get_the_work_enqueued_in_them),
          T(device_memory_starts_the_fences_on_every_thread), T(devices_and_instances_stay_apart),
          T(the_guard_is_cleared_when_a_host_kernel_never_ends),
          T(a_running_host_kernel_is_not_buried_with_a_dead_call_beneath_it),
          T(without_a_programming_interface_it_warns))
