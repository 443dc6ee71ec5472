// The program's own signal handling works as it would without the tool.
#include "tests/support/scenario.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile sig_atomic_t handled;

static void install(int number, void (*handler)(int, siginfo_t *, void *), int flags,
                    struct sigaction *earlier) {
  struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
  sigaddset(&action.sa_mask, SIGUSR1);
  require(sigaction(number, &action, earlier) == 0);
}

static void note_request(int number, siginfo_t *info, void *context) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  handled += number == SIGTERM && info->si_pid == getpid() && context &&
             sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGUSR2);
}

static void checkpoint_and_finish(void) {
  install(SIGTERM, note_request, 0, NULL);
  start_with_fake_clock();
  tool.push("main");
  kernel("k", 10);
  errno = EDOM;
  (void)raise(SIGTERM);
  require(errno == EDOM && handled == 1 && rename("out.json", "early.json") == 0);
  kernel("k", 10);
  tool.pop();
  tool.finalize();
  struct sigaction now;
  require(sigaction(SIGTERM, NULL, &now) == 0 && now.sa_sigaction == note_request);
}

TEST(a_program_that_carries_on_ends_with_a_complete_profile) {
  outcome o = run_function(checkpoint_and_finish, NULL);
  assert_string_equal(string(member(run_json("early.json"), "run"), "status"), "signal");
  assert_string_equal(string(o.run, "status"), "finalized");
  assert_true(json_is_null(member(o.run, "signal")));
  assert_field(node(o.profile, "main"), "calls", 1);
  assert_field(node(o.profile, "main>k"), "total_ns", 20);
  assert_int_equal(length(o.profile, "warnings"), 0);
}

static void ignore_interrupts(void) {
  (void)signal(SIGINT, SIG_IGN);
  start();
  kernel("k", 1);
  (void)raise(SIGINT);
  require(access("out.json", F_OK) != 0 && signal(SIGINT, SIG_IGN) == SIG_IGN);
}

TEST(ignored_signals_stay_ignored) {
  run_function(ignore_interrupts, NULL);
}

static void print_and_return(int number, siginfo_t *info, void *context) {
  (void)number, (void)info, (void)context;
  require(write(STDERR_FILENO, "backtrace\n", 10) == 10);
}

// As Open MPI does: the handler runs once, and the fault then happens again.
static void crash_under_a_one_shot_handler(void) {
  install(SIGSEGV, print_and_return, (int)SA_RESETHAND, NULL);
  start();
  begin("k");
  *(volatile char *)mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

TEST(a_handler_that_reports_the_crash_still_runs) {
  outcome o = run_to_any_end(crash_under_a_one_shot_handler, NULL);
  assert_killed_by(o, SIGSEGV);
  assert_int_equal(occurrences(o.err, "backtrace\n"), 1);
  assert_field(o.run, "signal", SIGSEGV);
}

static void leave_at_once(int number) {
  volatile char large_frame[300 << 10] = {100};
  _exit(number + large_frame[0]);
}

static void crash_under_a_plain_handler(void) {
  (void)signal(SIGSEGV, leave_at_once);
  start();
  begin("k");
  (void)raise(SIGSEGV);
}

TEST(a_handler_that_exits_keeps_its_status_and_has_room) {
  outcome o = run_to_any_end(crash_under_a_plain_handler, NULL);
  assert_exited_with(o, SIGSEGV + 100);
  assert_field(o.run, "signal", SIGSEGV);
}

static void leave_if_on_the_usual_stack(int number) {
  stack_t present;
  // NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it is a plain system call.
  _exit(sigaltstack(NULL, &present) || present.ss_flags ? 1 : number);
}

static void crash_beside_a_small_signal_stack(void) {
  static char small[32 << 10];
  require(sigaltstack(&(stack_t){.ss_sp = small, .ss_size = sizeof small}, NULL) == 0);
  (void)signal(SIGSEGV, leave_if_on_the_usual_stack);
  start();
  begin("k");
  (void)raise(SIGSEGV);
}

TEST(a_handler_is_not_moved_to_the_program_s_own_signal_stack) {
  outcome o = run_to_any_end(crash_beside_a_small_signal_stack, NULL);
  assert_exited_with(o, SIGSEGV);
  assert_field(o.run, "signal", SIGSEGV);
}

static void unprotect(int number, siginfo_t *info, void *context) {
  (void)number, (void)context;
  handled += mprotect(info->si_addr, 1, PROT_READ | PROT_WRITE) == 0;
}

static void fault_as_a_matter_of_course(void) {
  install(SIGSEGV, unprotect, 0, NULL);
  start_with_fake_clock();
  kernel("k", 1);
  char *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < 1000; i++) {
    *(volatile char *)page = 1;
    mprotect(page, 1, PROT_NONE);
  }
  require(handled == 1000);
  tool.finalize();
}

TEST(faults_that_the_program_mends_cost_one_report_a_second) {
  outcome o = run_function(fault_as_a_matter_of_course, NULL);
  assert_int_equal(occurrences(o.err, "arrived"), 1);
  assert_string_equal(string(o.run, "status"), "finalized");
}

static struct sigaction predecessor;

static void call_predecessor(int number, siginfo_t *info, void *context) {
  handled++;
  if (predecessor.sa_handler != SIG_DFL) {
    predecessor.sa_sigaction(number, info, context);
  }
}

static void install_a_chaining_handler_late(void) {
  start();
  kernel("k", 1);
  install(SIGTERM, call_predecessor, 0, &predecessor);
  (void)raise(SIGTERM);
  require(handled == 1 && access("out.json", F_OK) == 0);
  tool.finalize();
  (void)raise(SIGTERM);
  require(handled == 2);
}

TEST(a_later_handler_that_calls_the_tool_s_is_not_killed_by_it) {
  outcome o = run_function(install_a_chaining_handler_late, NULL);
  assert_string_equal(string(o.run, "status"), "finalized");
}

static int signal_number;

static void signal_during_the_final_report(void) {
  start();
  kernel("k", 1);
  fake.write_signal = signal_number;
  tool.finalize();
}

static void *abort_when_told(void *unused) {
  while (!handled) {
    usleep(100);
  }
  abort();
  return unused;
}

static void let_the_other_thread_abort(void) {
  fake.before_write = NULL;
  handled = 1;
  usleep(200000);
}

static void abort_on_another_thread_during_the_final_report(void) {
  start();
  kernel("k", 1);
  pthread_t thread;
  require(pthread_create(&thread, NULL, abort_when_told, NULL) == 0);
  fake.before_write = let_the_other_thread_abort;
  tool.finalize();
}

static void assert_finalized_then_killed(void (*body)(void)) {
  outcome o = run_to_any_end(body, WITH("KP_LOG=off"));
  assert_killed_by(o, signal_number);
  assert_string_equal(string(o.run, "status"), "finalized");
  assert_string_equal(run_listing(), "out.json out.txt");
}

TEST(a_signal_waits_for_the_report_in_progress) {
  static const int numbers[] = {SIGTERM, SIGSEGV, SIGUSR2, SIGVTALRM, SIGABRT};
  for (size_t i = 0; i < KP_COUNT(numbers); i++) {
    signal_number = numbers[i];
    assert_finalized_then_killed(signal_during_the_final_report);
  }
  assert_finalized_then_killed(abort_on_another_thread_during_the_final_report);
}

static void count_signal(int number) {
  handled += number == signal_number;
}

static void use_a_signal_for_messages(void) {
  (void)signal(signal_number, count_signal);
  start();
  kernel("k", 1);
  (void)raise(signal_number);
  require(signal(signal_number, count_signal) == count_signal);
  install(SIGHUP, call_predecessor, 0, &predecessor);
  (void)raise(SIGHUP);
  require(handled == 2 && access("out.json", F_OK) != 0);
  tool.finalize();
}

TEST(a_signal_that_the_program_uses_costs_it_nothing) {
  static const int numbers[] = {SIGALRM, SIGUSR1, SIGUSR2, SIGQUIT, SIGPIPE};
  for (size_t i = 0; i < KP_COUNT(numbers); i++) {
    signal_number = numbers[i];
    assert_lacks(run_function(use_a_signal_for_messages, NULL).err, "arrived");
  }
}

static void borrow_the_alarm(void) {
  start();
  kernel("k", 1);
  (void)signal(SIGALRM, signal(SIGALRM, count_signal));
  (void)raise(SIGALRM);
}

TEST(a_handler_that_is_put_back_without_its_flags_still_saves) {
  outcome o = run_to_any_end(borrow_the_alarm, NULL);
  assert_killed_by(o, SIGALRM);
  assert_field(o.run, "signal", SIGALRM);
}

static void start_python_late(void) {
  require(dlopen(KP_PYTHON_STAND_IN, RTLD_NOW | RTLD_GLOBAL));
  start();
  kernel("k", 1);
  require(signal(SIGINT, count_signal) == SIG_DFL && signal(SIGALRM, count_signal) == SIG_DFL);
  (void)raise(SIGTERM);
}

TEST(a_python_that_has_not_started_finds_the_defaults) {
  outcome o = run_to_any_end(start_python_late, NULL);
  assert_killed_by(o, SIGTERM);
  assert_field(o.run, "signal", SIGTERM);
  o = run_to_any_end(start_python_late, WITH("KP_SIGNALS=all"));
  assert_contains(o.err, "in the child: signal(SIGINT");
}

static void look_for_defaults_then_abort(void) {
  start();
  kernel("k", 1);
  static const int numbers[] = {SIGTERM, SIGINT, SIGUSR1, SIGALRM, SIGPIPE};
  for (size_t i = 0; i < KP_COUNT(numbers); i++) {
    require(signal(numbers[i], count_signal) == SIG_DFL);
  }
  abort();
}

TEST(so_does_any_runtime_if_only_crashes_are_handled) {
  outcome o = run_to_any_end(look_for_defaults_then_abort, WITH("KP_SIGNALS=crashes"));
  assert_killed_by(o, SIGABRT);
  assert_field(o.run, "signal", SIGABRT);
}

static void crash_during_the_report(void) {
  start();
  kernel("k", 1);
  fake.write_signal = SIGSEGV;
  (void)raise(SIGTERM);
}

TEST(a_report_that_crashes_leaves_the_status_as_it_was) {
  outcome o = run_to_any_end(crash_during_the_report, WITH("KP_LOG=off"));
  assert_killed_by(o, SIGTERM);
}

RUN_TESTS(T(so_does_any_runtime_if_only_crashes_are_handled),
          T(a_program_that_carries_on_ends_with_a_complete_profile),
          T(ignored_signals_stay_ignored), T(a_handler_that_reports_the_crash_still_runs),
          T(a_handler_that_exits_keeps_its_status_and_has_room),
          T(a_handler_is_not_moved_to_the_program_s_own_signal_stack),
          T(faults_that_the_program_mends_cost_one_report_a_second),
          T(a_later_handler_that_calls_the_tool_s_is_not_killed_by_it),
          T(a_signal_waits_for_the_report_in_progress),
          T(a_signal_that_the_program_uses_costs_it_nothing),
          T(a_handler_that_is_put_back_without_its_flags_still_saves),
          T(a_python_that_has_not_started_finds_the_defaults),
          T(a_report_that_crashes_leaves_the_status_as_it_was))
