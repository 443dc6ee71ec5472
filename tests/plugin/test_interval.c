// KP_INTERVAL, and reports that are written while other threads record.
#include "tests/support/scenario.h"
#include "tests/support/script.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void nap_us(long us) {
  nanosleep(&(struct timespec){.tv_nsec = us * 1000}, NULL);
}

// In the child: waits until a profile has been written from start to finish since the call.
static void await_a_new_profile(void) {
  for (int i = 0; i < 2; i++) {
    unlink("out.txt");
    while (access("out.txt", F_OK)) {
      nap_us(1000);
    }
  }
}

static void hang_and_get_killed(void) {
  start();
  kernel("done", 0);
  tool.push("solve");
  begin("hangs");
  await_a_new_profile();
  (void)raise(SIGKILL);
}

TEST(a_hung_job_that_is_killed_shows_what_was_in_flight) {
  outcome o = run_to_any_end(hang_and_get_killed, WITH("KP_INTERVAL=0.01", "KP_LOG=trace"));
  assert_killed_by(o, SIGKILL);
  assert_string_equal(string(o.run, "status"), "running");
  assert_contains(o.summary, "Still running. In flight: solve > hangs\n");
  assert_between(number(node(o.profile, "solve>hangs"), "total_ns"), 1e6, number(o.run, "wall_ns"));
  assert_contains(run_file("trace"), "hangs");
  assert_string_equal(o.err, "");
}

static void launch_until_killed(void) {
  start();
  for (unsigned i = 0;; i++) {
    char label[16];
    (void)snprintf(label, sizeof label, "k%u", i % 1000);
    kernel(label, 0);
  }
}

TEST(two_hundred_kills_leave_a_whole_profile_or_none) {
  uint64_t seed = 1;
  for (int round = 0; round < 200; round++) {
    run_start(launch_until_killed, WITH("KP_INTERVAL=0.01", "KP_LOG=off"));
    // Every other round waits for a first profile, so that a slow machine tests something too.
    while (round % 2 && !run_file("out.json")) {
      nap_us(1000);
    }
    nap_us(random_below(&seed, 40000));
    kill(run_pid(), SIGKILL);
    outcome o = run_wait();
    assert_killed_by(o, SIGKILL);
    assert_true(o.profile || round % 2 == 0);
    assert_true(!o.profile || strcmp(string(o.run, "status"), "running") == 0);
    assert_true(!o.summary || strstr(o.summary, "\nUsage by phase"));
  }
}

static size_t helper_threads(void) {
  size_t count = 0;
  DIR *tasks = opendir("/proc/self/task");
  require(tasks);
  for (const struct dirent *task; (task = readdir(tasks));) {
    char text[4096] = "";
    (void)snprintf(text, sizeof text, "/proc/self/task/%s/status", task->d_name);
    FILE *status = fopen(text, "re");
    if (status) {
      text[fread(text, 1, sizeof text - 1, status)] = '\0';
      (void)fclose(status);
      count += strstr(text, "kp-interval") != NULL;
    }
  }
  closedir(tasks);
  return count;
}

static void no_helper(void) {
  kernel("k", 0);
  require(helper_threads() == 0);
}

// A thread that left the signal open would be given it, and its default ends the process.
static void wait_for_a_signal(void) {
  kernel("k", 0);
  require(helper_threads() == 1);
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &wanted, NULL);
  kill(getpid(), SIGUSR1);
  await_a_new_profile();
  int number;
  require(sigwait(&wanted, &number) == 0);
}

TEST(the_helper_exists_only_when_asked_for_and_takes_no_signal) {
  play_in_real_time(no_helper, NULL);
  play_in_real_time(wait_for_a_signal, WITH("KP_INTERVAL=0.002"));
}

// LeakSanitizer's exit handler fails once the main thread has gone.
static void skip_later_exit_handlers(void) {
  _exit(0);
}

static void main_thread_exits_alone(void) {
  require(atexit(skip_later_exit_handlers) == 0);
  start();
  kernel("k", 0);
  pthread_exit(NULL);
}

TEST(the_helper_does_not_keep_the_process_alive) {
  skip_under_qemu(); // It has a thread of its own that does.
#ifdef __SANITIZE_THREAD__
  skip(); // The sanitizer has a thread of its own that does.
#endif
  outcome o = run_to_any_end(main_thread_exits_alone, WITH("KP_INTERVAL=0.01"));
  assert_exited_with(o, 0);
  assert_string_equal(string(o.run, "status"), "exited");
}

static void two_fifths_of_a_second(void) {
  kernel("k", 0);
  nap_us(400000);
  require(access("out.json", F_OK) != 0 && helper_threads() == 1);
}

static void wait_for_a_profile(void) {
  kernel("k", 0);
  await_a_new_profile();
}

TEST(durations_take_units) {
  static const char *const brief[] = {"KP_INTERVAL=5ms", "KP_INTERVAL=0.005 S",
                                      "KP_INTERVAL=0.0001m", "KP_INTERVAL=0.0001min",
                                      "KP_INTERVAL=0.000002h"};
  for (size_t i = 0; i < KP_COUNT(brief); i++) {
    assert_lacks(play_in_real_time(wait_for_a_profile, WITH(brief[i])).err, "warning");
  }
  play_in_real_time(two_fifths_of_a_second, WITH("KP_INTERVAL=0.2m"));
  play_in_real_time(two_fifths_of_a_second, WITH("KP_INTERVAL=0.1h"));
}

static bool enough;

static void *record_anything(void *seed) {
  script s = {.tool = &tool, .pass_time = advance};
  while (!__atomic_load_n(&enough, __ATOMIC_RELAXED)) {
    uint8_t bytes[64];
    for (size_t i = 0; i < sizeof bytes; i++) {
      bytes[i] = (uint8_t)next_random(seed);
    }
    script_play(&s, bytes, sizeof bytes);
    script_close(&s);
  }
  return NULL;
}

static void report_and_finalize_mid_run(void) {
  start();
  pthread_t threads[3];
  uint64_t seeds[] = {1, 2, 3};
  for (size_t i = 0; i < KP_COUNT(threads); i++) {
    require(pthread_create(&threads[i], NULL, record_anything, &seeds[i]) == 0);
  }
  for (int i = 0; i < 5; i++) {
    await_a_new_profile();
  }
  require(link("out.json", "interim.json") == 0);
  tool.finalize();
  nap_us(20000);
  __atomic_store_n(&enough, true, __ATOMIC_RELAXED);
  for (size_t i = 0; i < KP_COUNT(threads); i++) {
    pthread_join(threads[i], NULL);
  }
}

TEST(reports_read_threads_that_go_on_recording) {
  outcome o = run_function(report_and_finalize_mid_run,
                           WITH("KP_INTERVAL=0.002", "KP_LOG=/dev/null", "KP_MAX_MEMORY=4M"));
  assert_string_equal(string(o.run, "status"), "finalized");
  const json_t *interim = run_json("interim.json");
  assert_between(sum_of(interim, "tree", "calls"), 1, sum_of(o.profile, "tree", "calls"));
  // A figure read from a call that was half written would be far longer than the run.
  double wall_ns = number(o.run, "wall_ns");
  for (size_t i = 0; i < length(interim, "tree"); i++) {
    const json_t *row = json_array_get(member(interim, "tree"), i);
    assert_between(json_number_value(member(row, "max_ns")), 0, wall_ns);
    assert_between(json_number_value(member(row, "total_ns")), 0,
                   3 * wall_ns * number(row, "calls"));
  }
}

RUN_TESTS(T(durations_take_units), T(a_hung_job_that_is_killed_shows_what_was_in_flight),
          T(two_hundred_kills_leave_a_whole_profile_or_none),
          T(the_helper_exists_only_when_asked_for_and_takes_no_signal),
          T(the_helper_does_not_keep_the_process_alive),
          T(reports_read_threads_that_go_on_recording))
