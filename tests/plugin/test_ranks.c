// A signal to one rank of several: the program's handler goes first, and the rank does not rush to
// die. tests/mpi has this under real launchers.
#include "tests/support/scenario.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define AS_RANK WITH("PMI_RANK=1", "PMI_SIZE=2", "KP_LOG=off")

static enum {
  RETURNS,
  EXITS,
  RAISES_AGAIN,
  NO_HANDLER
} way;
static int flags;
static volatile sig_atomic_t handled;

// NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): programs do exit from handlers.
static void checkpoint(int number) {
  bool is_first = access("out-r1.json", F_OK) && access("out.json", F_OK);
  write_file("checkpoint", is_first ? "first" : "second");
  handled = 1;
  if (way == EXITS) {
    (void)fputs("buffered", fopen("unclosed", "we"));
    exit(3);
  }
  if (way == RAISES_AGAIN) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
  }
}
// NOLINTEND(bugprone-signal-handler,cert-sig30-c)

static void wait_for_the_launcher(void) {
  if (way != NO_HANDLER) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = checkpoint, .sa_flags = flags}, NULL);
  }
  start();
  begin("k");
  write_file("ready", "");
  while (!handled) {
    usleep(1000);
  }
  _exit(0);
}

static double lifetime_ns; // From the signal on.

// Returns when it sent the signal.
static double signal_when_ready(int number, const char *const *environment) {
  run_start(wait_for_the_launcher, environment);
  while (!run_file("ready")) {
    usleep(1000);
  }
  double start_ns = now_ns();
  kill(run_pid(), number);
  return start_ns;
}

static outcome signalled(int number, const char *const *environment) {
  double start_ns = signal_when_ready(number, environment);
  outcome o = run_wait();
  lifetime_ns = now_ns() - start_ns;
  return o;
}

static void assert_rank_saved(const char *order, const char *status) {
  assert_string_equal(run_file("checkpoint"), order);
  assert_string_equal(string(member(run_json("out-r1.json"), "run"), "status"), status);
}

TEST(the_tool_saves_when_the_handler_returns_exits_or_raises_again) {
  way = RETURNS;
  assert_int_equal(signalled(SIGTERM, AS_RANK).status, 0);
  assert_rank_saved("first", "signal");
  way = EXITS;
  outcome o = signalled(SIGTERM, AS_RANK);
  assert_exited_with(o, 3);
  assert_rank_saved("first", "exited");
  assert_true(lifetime_ns > 5e8);
  way = RAISES_AGAIN;
  o = signalled(SIGTERM, AS_RANK);
  assert_killed_by(o, SIGTERM);
  assert_rank_saved("first", "signal");
  assert_true(lifetime_ns > 5e8);
}

TEST(what_the_program_has_buffered_is_written_before_the_wait) {
  way = EXITS;
  signal_when_ready(SIGTERM, AS_RANK);
  for (struct stat status = {0}; !status.st_size; usleep(1000)) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/cwd/unclosed", run_pid());
    assert_int_equal(waitpid(run_pid(), NULL, WNOHANG), 0);
    stat(path, &status);
  }
  kill(run_pid(), SIGKILL); // As the launcher does when another rank ends.
  outcome o = run_wait();
  assert_killed_by(o, SIGKILL);
  assert_string_equal(run_file("unclosed"), "buffered");
}

TEST(the_tool_goes_first_alone_and_where_it_would_get_no_turn) {
  way = RAISES_AGAIN;
  outcome o = signalled(SIGTERM, NULL);
  assert_killed_by(o, SIGTERM);
  assert_string_equal(run_file("checkpoint"), "second");
  flags = SA_NODEFER;
  o = signalled(SIGTERM, AS_RANK);
  flags = 0;
  assert_killed_by(o, SIGTERM);
  assert_rank_saved("second", "signal");
}

TEST(a_rank_without_a_handler_waits_for_the_others) {
  way = NO_HANDLER;
  static const int numbers[] = {SIGTERM, SIGALRM};
  for (size_t i = 0; i < KP_COUNT(numbers); i++) {
    outcome o = signalled(numbers[i], AS_RANK);
    assert_killed_by(o, numbers[i]);
    assert_field(member(run_json("out-r1.json"), "run"), "signal", numbers[i]);
    assert_true(lifetime_ns > 5e8);
  }
}

RUN_TESTS(T(what_the_program_has_buffered_is_written_before_the_wait),
          T(the_tool_saves_when_the_handler_returns_exits_or_raises_again),
          T(the_tool_goes_first_alone_and_where_it_would_get_no_turn),
          T(a_rank_without_a_handler_waits_for_the_others))
