#include "cli/run/child.h"

#include "cli/io/message.h"
#include "cli/run/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  EXIT_CANNOT_EXECUTE = 126,
  EXIT_NOT_FOUND = 127,
  EXIT_BY_SIGNAL = 128,
  // A batch system signals a job's processes one after another.
  SIGNAL_SPREAD_US = 50000,
};

// All but those of job control, which must stop kp too for the shell to notice.
static sigset_t watched_signals(void) {
  static const int left_alone[] = {SIGTSTP, SIGTTIN, SIGTTOU};
  sigset_t signals;
  sigfillset(&signals);
  for (size_t i = 0; i < KP_COUNT(left_alone); i++) {
    sigdelset(&signals, left_alone[i]);
  }
  return signals;
}

// What a terminal sends goes to the whole group, so the program has had it; but a hang-up goes to
// the session's leader alone.
static bool is_for_program(const siginfo_t *info, pid_t program) {
  if (info->si_signo == SIGCHLD) {
    return false;
  }
  if (info->si_code == SI_KERNEL) {
    bool from_terminal = info->si_signo == SIGINT || info->si_signo == SIGQUIT ||
                         info->si_signo == SIGWINCH ||
                         (info->si_signo == SIGHUP && getsid(0) != getpid());
    return !from_terminal || getpgid(program) != getpgrp();
  }
  return info->si_pid != program;
}

// Passes on this signal and those that come with it, unless the program has had them too.
static void pass_on(siginfo_t info, pid_t program, kp_witness witness) {
  usleep(SIGNAL_SPREAD_US);
  uint64_t shared = kp_witness_testimony(witness);
  sigset_t signals = watched_signals();
  do {
    if (info.si_signo && is_for_program(&info, program) &&
        !((shared >> (info.si_signo - 1) & 1) && getpgid(program) == getpgrp())) {
      kill(program, info.si_signo);
    }
  } while (sigtimedwait(&signals, &info, &(struct timespec){0}) > 0);
}

// Also true, with no signal in `info`, for one that only the witness got. Left there, it would
// keep the next of its kind from the program.
static bool wait_for_signal(siginfo_t *info, kp_witness witness) {
  sigset_t signals = watched_signals();
  if (sigtimedwait(&signals, info, &(struct timespec){.tv_sec = 1}) > 0) {
    return info->si_signo != SIGCHLD;
  }
  info->si_signo = 0;
  return kp_witness_testimony(witness) != 0;
}

static int wait_for(pid_t program) {
  int status = 0;
  kp_witness witness = kp_witness_start();
  while (waitpid(program, &status, WNOHANG) == 0) {
    siginfo_t info;
    if (wait_for_signal(&info, witness)) {
      pass_on(info, program, witness);
      kp_witness_dismiss(witness); // What is pending in it cannot be cleared.
      witness = kp_witness_start();
    }
  }
  kp_witness_dismiss(witness);
  return status;
}

// Returns the error number, if it returns.
static int become(char *const *command_line, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL); // The one signal that kp cannot pass on.
  if (getppid() != parent) {
    return ESRCH;
  }
  execvp(command_line[0], command_line);
  return errno;
}

static kp_child_end cannot_run(const char *program, int error) {
  bool may_be_here = error == ENOENT && !strchr(program, '/') && !access(program, X_OK);
  kp_say("cannot run %s: %s%s", program, strerror(error),
         may_be_here ? ". For the one in this folder, put ./ before it" : "");
  return (kp_child_end){W_EXITCODE(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE, 0),
                        false};
}

kp_child_end kp_child_run(char *const *command_line) {
  int failure[2]; // Closed by a successful exec.
  if (pipe2(failure, O_CLOEXEC)) {
    return cannot_run(command_line[0], errno);
  }
  sigset_t signals = watched_signals();
  sigset_t inherited_mask;
  sigprocmask(SIG_BLOCK, &signals, &inherited_mask);
  sighandler_t inherited_action = signal(SIGCHLD, SIG_DFL); // If ignored, the status is lost.
  pid_t parent = getpid();
  pid_t program = fork();
  int error = program < 0 ? errno : 0;
  if (program == 0) {
    (void)signal(SIGCHLD, inherited_action);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    error = become(command_line, parent);
    _exit(write(failure[1], &error, sizeof error) < 0 ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
  }
  close(failure[1]);
  int status = program > 0 ? wait_for(program) : 0;
  bool started = program > 0 && read(failure[0], &error, sizeof error) <= 0;
  close(failure[0]);
  return started ? (kp_child_end){status, true} : cannot_run(command_line[0], error);
}

void kp_child_release_signals(void) {
  sigset_t signals = watched_signals();
  // Those that came while the program was ending were meant for it.
  while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0) {
  }
  (void)signal(SIGPIPE, SIG_IGN); // A closed stderr must not change the exit status.
  sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

int kp_child_end_alike(kp_child_end end) {
  if (!WIFSIGNALED(end.status)) {
    return WEXITSTATUS(end.status);
  }
  // A core of kp's would replace the program's.
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  prctl(PR_SET_DUMPABLE, 0);
  (void)signal(WTERMSIG(end.status), SIG_DFL);
  (void)raise(WTERMSIG(end.status));
  return EXIT_BY_SIGNAL + WTERMSIG(end.status); // A container's first process cannot die so.
}
