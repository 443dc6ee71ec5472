// kp run, on the stand-in programs of tests/formats. tests/kokkos has it on real Kokkos.
#include "tests/support/scenario.h"
#include "tests/support/workspace.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SHOW_TOOLS "echo \"${KOKKOS_TOOLS_LIBS-unset} ${KOKKOS_PROFILE_LIBRARY-unset}\""

static const char new_program[] = STAND_INS "/stand_in_new";
static const char old_program[] = STAND_INS "/stand_in_old";

static outcome kp_run(const char *const *words, const char *const *environment) {
  const char *argv[24] = {KP_COMMAND, "run"};
  for (size_t i = 0; words[i]; i++) {
    argv[i + 2] = words[i];
  }
  return run_program(argv, environment);
}

static outcome shell(const char *script) {
  return run_program(WITH("sh", "-c", script, KP_COMMAND, new_program), NULL);
}

TEST(it_prints_the_head_and_no_trace) {
  outcome o = kp_run(WITH("--", new_program, "3"), WITH("TMPDIR=."));
  assert_exited_with(o, 3);
  assert_string_equal(o.out, "");
  assert_contains(o.err, "\nFindings\n");
  assert_contains(o.err, line_with(o.summary, "  dot  "));
  assert_lacks(o.err, "Region tree");
  assert_lacks(o.err, "kokkosp_");
  assert_string_equal(shell("TMPDIR=. \"$0\" run \"$1\"; ls -A").out, "out.json\nout.txt\n");
  assert_contains(kp_run(WITH("--log", "stderr", new_program), NULL).err, "kokkosp_");
  assert_contains(kp_run(WITH(new_program), WITH("KP_LOG=stderr")).err, "kokkosp_");
  assert_contains(kp_run(WITH("--log-events=all", new_program), NULL).err, "the trace is off");
}

static void assert_loaded_through(outcome o, const char *variable, const char *not_variable) {
  assert_exited_with(o, 0);
  assert_non_null(o.run);
  assert_true(kp_ends_with(string(member(o.run, "environment"), variable), "/libkp.so"));
  assert_null(json_object_get(member(o.run, "environment"), not_variable));
}

TEST(it_sets_the_variable_that_the_program_reads) {
  const char *new_name = "KOKKOS_TOOLS_LIBS";
  const char *old_name = "KOKKOS_PROFILE_LIBRARY";
  assert_loaded_through(kp_run(WITH(new_program), WITH("KOKKOS_PROFILE_LIBRARY=/old/libkp.so")),
                        new_name, old_name);
  assert_loaded_through(kp_run(WITH(old_program), NULL), old_name, new_name);
  assert_loaded_through(kp_run(WITH("stand_in_old"), WITH("PATH=/none:" STAND_INS)), old_name,
                        new_name);
  assert_loaded_through(kp_run(WITH("env", "A=1", old_program), NULL), old_name, new_name);
  const char *hidden = "exec " STAND_INS "/stand_in_old";
  assert_loaded_through(kp_run(WITH("--variable", old_name, "sh", "-c", hidden), NULL), old_name,
                        new_name);
  outcome o = kp_run(WITH("sh", "-c", hidden), NULL);
  assert_exited_with(o, 0);
  assert_contains(o.err, "sh never loaded the tool");
  assert_contains(o.err, "--variable KOKKOS_PROFILE_LIBRARY");
}

TEST(other_tools_stay_behind_ours) {
  outcome o = kp_run(WITH("sh", "-c", SHOW_TOOLS), WITH("KOKKOS_TOOLS_LIBS=a.so;x/libkp.so;;b.so",
                                                        "KOKKOS_PROFILE_LIBRARY=a.so"));
  assert_true(kp_ends_with(o.out, "/libkp.so;a.so;b.so unset\n"));
  assert_lacks(o.out, "x/libkp.so");
  o = kp_run(WITH("sh", "-c", SHOW_TOOLS), WITH("KOKKOS_PROFILE_LIBRARY=a.so"));
  assert_true(kp_starts_with(o.out, "unset /") && kp_ends_with(o.out, "/libkp.so;a.so\n"));
}

TEST(it_finds_its_library_in_a_moved_installation) {
  outcome o = shell("mkdir -p p/bin && cp \"$0\" p/bin && exec p/bin/kp run true");
  assert_exited_with(o, 2);
  assert_contains(o.err, "libkp.so is neither in ");
  o = shell("lib=p/bin/" KP_LIBRARY_FOLDER_FROM_COMMAND "; mkdir -p p/bin $lib; cp \"$0\" p/bin;"
            "touch $lib/libkp.so; mv p moved; ln -s moved/bin/kp .;"
            "./kp run printenv KOKKOS_TOOLS_LIBS; ./kp run --library /dev/null env");
  assert_contains(line_with(o.out, "libkp.so"), "/moved/");
  assert_contains(o.out, "\nKOKKOS_TOOLS_LIBS=/dev/null\n");
}

static void print_library_help(void) {
  start();
  tool.print_help("app");
  tool.finalize();
}

TEST(every_option_of_the_library_has_a_flag) {
  char *library_help = strdup(run_to_any_end(print_library_help, NULL).out);
  char *help = strdup(KP("run", "--help").out);
  size_t count = 0;
  for (const char *at = library_help; (at = strstr(at, "\n  KP_")); at++, count++) {
    char variable[64];
    char flag[80] = "--";
    assert_int_equal(sscanf(at, " %63[A-Z_], %63[a-z-]", variable, flag + 2), 2);
    assert_contains(help, flag);
    assert_string_equal(KP("run", flag, "off", "--", "printenv", variable).out, "off\n");
  }
  assert_true(count >= 14);
  free(library_help);
  free(help);
}

TEST(switches_work_bare_and_the_program_keeps_its_own_flags) {
  outcome o = KP("run", "--timeline", "--mpi", "--signals=off", "-o", "x", "--stacks", "sh", "-c",
                 "echo $KP_TIMELINE $KP_MPI $KP_SIGNALS $KP_OUTPUT $KP_STACKS $0", "--help");
  assert_string_equal(o.out, "on on off x on --help\n");
  assert_exited_with(KP("run", "--stacks", "false"), 1);
  assert_string_equal(shell("echo in | \"$0\" run cat").out, "in\n");
}

static void assert_fails(outcome o, int status, const char *cause) {
  assert_exited_with(o, status);
  assert_contains(o.err, cause);
  assert_lacks(o.err, "never loaded");
}

TEST(what_cannot_run_says_why) {
  assert_fails(KP("run", "--"), 2, "name the program");
  assert_fails(KP("run", "--label", "--", "true"), 2, "--label needs a value");
  assert_fails(KP("run", "--nonsense", "true"), 2, "--nonsense is not an option");
  assert_fails(KP("run", "--variable", "X", "true"), 2, "not 'X'");
  assert_fails(KP("run", "--library", "none.so", "true"), 2, "none.so: No such file");
  assert_fails(KP("run", "./none"), 127, "cannot run ./none: No such file");
  assert_fails(KP("run", "/dev/null"), 126, "Permission denied");
}

TEST(it_dies_as_the_program_did) {
  outcome o = kp_run(WITH(new_program, "crash"), NULL);
  assert_killed_by(o, SIGABRT);
  assert_contains(o.err, "\nWhere the time goes ");
  o = kp_run(WITH(new_program, "kill"), NULL);
  assert_killed_by(o, SIGKILL);
  assert_contains(o.err, "loaded the tool, but ended without a summary");
  o = kp_run(WITH(new_program, "out of memory"), NULL);
  assert_killed_by(o, SIGKILL);
  assert_contains(o.err, "\nStill running. ");
  assert_lacks(o.err, "without a summary");
}

static int announcement[2]; // The program's stdout, on which it says that it is waiting.

static void run_waiting_program(void) {
  dup2(announcement[1], STDOUT_FILENO);
  require(execl(KP_COMMAND, "kp", "run", new_program, "wait", NULL) == 0);
}

static void run_trapping_program(void) {
  dup2(announcement[1], STDOUT_FILENO);
  (void)signal(SIGCHLD, SIG_IGN);
  require(execl(KP_COMMAND, "kp", "run", "sh", "-c",
                "trap 'exit 5' USR1; echo waiting; while sleep 0.01; do :; done", NULL) == 0);
}

static void run_counting_program(void) {
  dup2(announcement[1], STDOUT_FILENO);
  require(setpgid(0, 0) == 0);
  require(execl(KP_COMMAND, "kp", "run", new_program, "count", NULL) == 0);
}

static void start_until_waiting(void (*body)(void)) {
  assert_int_equal(pipe2(announcement, O_CLOEXEC), 0);
  run_start(body, WITH("TMPDIR=."));
  close(announcement[1]);
  char line[16];
  assert_true(read(announcement[0], line, sizeof line) > 0);
}

static outcome end_with(int number) {
  assert_int_equal(kill(run_pid(), number), 0);
  // The pipe closes only when the program has ended too.
  struct pollfd closing = {.fd = announcement[0]};
  assert_int_equal(poll(&closing, 1, 100000), 1);
  close(announcement[0]);
  return run_wait();
}

static outcome signalled(void (*body)(void), int number) {
  start_until_waiting(body);
  return end_with(number);
}

TEST(signals_reach_the_program) {
  outcome o = signalled(run_waiting_program, SIGTERM);
  assert_killed_by(o, SIGTERM);
  assert_field(o.run, "signal", SIGTERM);
  assert_contains(o.err, "\nWhere the time goes ");
  o = signalled(run_trapping_program, SIGUSR1);
  assert_exited_with(o, 5);
  o = signalled(run_waiting_program, SIGKILL);
  assert_killed_by(o, SIGKILL);
}

// The second of kp's children, once that is there and is not `former`.
static pid_t idle_process_after(pid_t former) {
  char path[64];
  (void)snprintf(path, sizeof path, "/proc/%d/task/%d/children", run_pid(), run_pid());
  for (;; usleep(1000)) {
    char children[64] = "";
    int file = open(path, O_RDONLY);
    assert_true(file >= 0 && read(file, children, sizeof children - 1) > 0);
    close(file);
    pid_t idle = (pid_t)strtol(strchr(children, ' '), NULL, 10);
    if (idle && idle != former) {
      return idle;
    }
  }
}

static void assert_arrives_once(pid_t target) {
  assert_int_equal(kill(target, SIGRTMIN), 0);
  outcome o = end_with(SIGRTMIN + 1);
  assert_exited_with(o, 1);
}

TEST(a_signal_to_kp_or_to_the_whole_group_arrives_once) {
  if (access("/proc/thread-self/children", R_OK)) {
    skip(); // An option of the kernel.
  }
  start_until_waiting(run_counting_program);
  idle_process_after(0);
  assert_arrives_once(-run_pid());

  start_until_waiting(run_counting_program);
  pid_t idle = idle_process_after(0);
  assert_int_equal(kill(idle, SIGRTMIN), 0);
  idle_process_after(idle);
  assert_arrives_once(run_pid());
}

TEST(one_head_is_printed_for_a_job) {
  outcome o = kp_run(WITH(new_program), WITH("PMI_RANK=1", "PMI_SIZE=2", "SLURM_PROCID=0"));
  assert_non_null(run_json("out-r1.json"));
  assert_lacks(o.err, "Where the time goes");
  assert_string_equal(kp_run(WITH("true"), WITH("PMI_RANK=1")).err, "");
  o = kp_run(WITH("sh", "-c", "PMI_RANK=0 $0 & PMI_RANK=1 $0; wait", new_program),
             WITH("PMI_SIZE=2"));
  assert_int_equal(occurrences(o.err, "\nWhere the time goes "), 1);
  assert_contains(o.err, "2 ranks");
  o = kp_run(WITH("sh", "-c", "KP_OUTPUT=a $0; KP_OUTPUT=b $0", new_program), NULL);
  assert_contains(line_with(o.err, "2 summaries were written"), "/b.txt");
  assert_int_equal(occurrences(o.err, "\nWhere the time goes "), 1);
}

RUN_TESTS(T(it_prints_the_head_and_no_trace), T(it_sets_the_variable_that_the_program_reads),
          T(other_tools_stay_behind_ours), T(it_finds_its_library_in_a_moved_installation),
          T(every_option_of_the_library_has_a_flag),
          T(switches_work_bare_and_the_program_keeps_its_own_flags), T(what_cannot_run_says_why),
          T(it_dies_as_the_program_did), T(signals_reach_the_program),
          T(a_signal_to_kp_or_to_the_whole_group_arrives_once), T(one_head_is_printed_for_a_job))
