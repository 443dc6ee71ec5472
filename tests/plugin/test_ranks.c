// A signal to one rank of several: the program's handler goes first, and the rank does not rush to
// die. tests/mpi has this under real launchers.
#include "tests/support/scenario.h"

#include <signal.h>
#include <stdlib.h>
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

static outcome signalled(int number, const char *const *environment) {
  run_start(wait_for_the_launcher, environment);
  while (!run_file("ready")) {
    usleep(1000);
  }
  double start_ns = now_ns();
  kill(run_pid(), number);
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

RUN_TESTS(T(the_tool_saves_when_the_handler_returns_exits_or_raises_again),
          T(the_tool_goes_first_alone_and_where_it_would_get_no_turn),
          T(a_rank_without_a_handler_waits_for_the_others))
