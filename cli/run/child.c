#include "cli/run/child.h"

#include "cli/io/message.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  EXIT_BY_SIGNAL = 128,
  // A batch system signals a job's processes one after another.
  SIGNAL_SPREAD_US = 50000,
};

// All but those of job control, which must stop kp too for the shell to notice.
static sigset_t passed_signals(void) {
  sigset_t signals;
  sigfillset(&signals);
  sigdelset(&signals, SIGTSTP);
  sigdelset(&signals, SIGTTIN);
  sigdelset(&signals, SIGTTOU);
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

// Like fork, for a child that dies with kp: SIGKILL is the one signal that kp cannot pass on.
static pid_t fork_dependant(void) {
  pid_t parent = getpid();
  pid_t child = fork();
  if (child == 0 && !prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() != parent) {
    _exit(KP_EXIT_CANNOT_EXECUTE);
  }
  return child;
}

// A signal does not say whether it was sent to kp alone or, as launchers and batch systems send
// theirs, to the whole group or job. An idle process beside the program, which has them blocked,
// shows which. It is not called kp, or `killall kp` would reach it too.
static pid_t start_idle_process(void) {
  pid_t idle = fork_dependant();
  if (idle == 0) {
    execvpe("sleep", (char *[]){"sleep", "2147483647", NULL}, (char *[]){NULL});
    _exit(KP_EXIT_NOT_FOUND);
  }
  return idle;
}

static void stop_idle_process(pid_t idle) {
  if (idle > 0) {
    kill(idle, SIGKILL);
    waitpid(idle, NULL, 0);
  }
}

// Bit 0 is signal 1.
static uint64_t signals_pending_in(pid_t process) {
  char line[256];
  (void)snprintf(line, sizeof line, "/proc/%d/status", process);
  FILE *status = fopen(line, "re");
  uint64_t bits = 0;
  while (status && fgets(line, sizeof line, status)) {
    bits = kp_starts_with(line, "ShdPnd:") ? strtoull(line + strlen("ShdPnd:"), NULL, 16) : bits;
  }
  if (status) {
    (void)fclose(status);
  }
  return bits;
}

// Passes on this signal and those that come with it, unless the program has had them too.
static void pass_on(siginfo_t info, pid_t program, pid_t idle) {
  usleep(SIGNAL_SPREAD_US);
  uint64_t shared = getpgid(program) == getpgrp() ? signals_pending_in(idle) : 0;
  sigset_t signals = passed_signals();
  do {
    if (info.si_signo && is_for_program(&info, program) && !(shared >> (info.si_signo - 1) & 1)) {
      kill(program, info.si_signo);
    }
  } while (sigtimedwait(&signals, &info, &(struct timespec){0}) > 0);
}

static int wait_for(pid_t program) {
  int status = 0;
  sigset_t signals = passed_signals();
  pid_t idle = start_idle_process();
  while (waitpid(program, &status, WNOHANG) == 0) {
    siginfo_t info = {0};
    int number = sigtimedwait(&signals, &info, &(struct timespec){.tv_sec = 1});
    // A signal left pending in the idle process would keep the next of its kind from the program,
    // and only a new process has none.
    if (number > 0 ? number != SIGCHLD : signals_pending_in(idle) != 0) {
      pass_on(info, program, idle);
      stop_idle_process(idle);
      idle = start_idle_process();
    }
  }
  stop_idle_process(idle);
  return status;
}

// Returns the exit status.
static int explain_failure(const char *program, int error) {
  bool may_be_here = error == ENOENT && !strchr(program, '/') && !access(program, X_OK);
  kp_say("cannot run %s: %s%s", program, strerror(error),
         may_be_here ? ". For the one in this folder, put ./ before it" : "");
  return error == ENOENT ? KP_EXIT_NOT_FOUND : KP_EXIT_CANNOT_EXECUTE;
}

int kp_child_run(char *const *command_line) {
  sigset_t signals = passed_signals();
  sigset_t inherited_mask;
  sigprocmask(SIG_BLOCK, &signals, &inherited_mask);
  sighandler_t inherited_action = signal(SIGCHLD, SIG_DFL); // If ignored, the status is lost.
  pid_t program = fork_dependant();
  if (program == 0) {
    (void)signal(SIGCHLD, inherited_action);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    execvp(command_line[0], command_line);
    _exit(explain_failure(command_line[0], errno));
  }
  return program > 0 ? wait_for(program) : W_EXITCODE(explain_failure(command_line[0], errno), 0);
}

void kp_child_release_signals(void) {
  sigset_t signals = passed_signals();
  // Those that came while the program was ending were meant for it.
  while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0) {
  }
  (void)signal(SIGPIPE, SIG_IGN); // A closed stderr must not change the exit status.
  sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

int kp_child_end_alike(int status) {
  if (!WIFSIGNALED(status)) {
    return WEXITSTATUS(status);
  }
  // A core of kp's would replace the program's.
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  prctl(PR_SET_DUMPABLE, 0);
  (void)signal(WTERMSIG(status), SIG_DFL);
  (void)raise(WTERMSIG(status));
  return EXIT_BY_SIGNAL + WTERMSIG(status); // A container's first process cannot die so.
}
