#include "plugin/endings/signals.h"

#include "plugin/endings/interval.h"
#include "plugin/host/clock.h"
#include "plugin/host/process.h"
#include "plugin/report/report.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum {
  REPORT_STACK_BYTES = 256 << 10,
  // Some runtimes take faults as a matter of course, and carry on.
  NS_BETWEEN_SAVES = 1000000000,
  WATCHDOG_SECONDS = 30,
};

typedef struct {
  int number;
  struct sigaction earlier;
  uint64_t next_save_ns;
} watched_signal;

static watched_signal watched[] = {{.number = SIGABRT}, {.number = SIGSEGV}, {.number = SIGBUS},
                                   {.number = SIGFPE},  {.number = SIGILL},  {.number = SIGTERM},
                                   {.number = SIGINT},  {.number = SIGXCPU}};

// These belong to the holder of the report's lock.
static struct {
  uintptr_t thread; // 0 while no handler is saving.
  int number;
  ucontext_t handler, report;
  _Alignas(64) char stack[REPORT_STACK_BYTES];
} saving;

static void handle(int number, siginfo_t *info, void *context);

static bool is_fault(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
}

static bool is_ours(const struct sigaction *action) {
  return action->sa_sigaction == handle;
}

static struct sigaction disposition(int number) {
  struct sigaction action = {0};
  sigaction(number, NULL, &action);
  return action;
}

static void restore_default(int number) {
  sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

// Sent again with its own details, it arrives when the handler returns. So the core shows the
// place of the crash, and not this handler.
static void end_as_by_default(int number, siginfo_t *info, ucontext_t *context) {
  if (context) {
    sigdelset(&context->uc_sigmask, number); // It may have been open only inside a ppoll.
  }
  restore_default(number);
  if (!info || syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info)) {
    (void)raise(number);
  }
}

// The report itself has crashed, on memory that the program has overwritten.
static void end_now(int number) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  restore_default(number);
  pthread_sigmask(SIG_UNBLOCK, &only, NULL);
  (void)raise(number);
}

// Only SIGKILL gets a process out of a file system that has stopped answering.
static bool start_watchdog(int *timer) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  return !syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, timer) &&
         !syscall(SYS_timer_settime, *timer, 0,
                  &(struct itimerspec){.it_value.tv_sec = WATCHDOG_SECONDS}, NULL);
}

static void write_report(void) {
  kp_report_write(KP_STATUS_SIGNAL, saving.number);
}

// On a stack of its own: the one that the signal came on may have a few kilobytes left.
static void write_report_on_own_stack(int number) {
  saving.number = number;
  if (getcontext(&saving.report)) {
    return;
  }
  saving.report.uc_stack = (stack_t){.ss_sp = saving.stack, .ss_size = sizeof saving.stack};
  saving.report.uc_link = &saving.handler;
  sigfillset(&saving.report.uc_sigmask);
  for (size_t i = 0; i < KP_COUNT(watched); i++) {
    struct sigaction now = disposition(watched[i].number);
    if (is_fault(watched[i].number) && is_ours(&now)) {
      sigdelset(&saving.report.uc_sigmask, watched[i].number);
    }
  }
  makecontext(&saving.report, write_report, 0);
  KP_POKE(saving.thread, kp_thread_self());
  swapcontext(&saving.handler, &saving.report);
  KP_POKE(saving.thread, 0);
}

// With `last`, the lock is kept. Other threads that crash or exit meanwhile then wait for the end,
// instead of replacing the profile or the exit status.
static void save(watched_signal *signal, bool last) {
  if (getpid() != kp_process.pid) {
    return;
  }
  if (!kp_report_lock(KP_REPORT_LOCK_PATIENCE_MS)) {
    return;
  }
  int watchdog;
  bool watched_over = last && start_watchdog(&watchdog);
  write_report_on_own_stack(signal->number);
  if (watched_over) {
    syscall(SYS_timer_delete, watchdog); // A large core takes longer than that to dump.
  }
  kp_interval_hold(true);
  KP_POKE(signal->next_save_ns, kp_clock_monotonic_ns() + NS_BETWEEN_SAVES);
  if (!last) {
    kp_report_unlock();
  }
}

static void pass_to_program(watched_signal *signal, siginfo_t *info, void *context,
                            int saved_errno) {
  bool due = kp_clock_monotonic_ns() >= KP_PEEK(signal->next_save_ns);
  if (due) {
    save(signal, false);
  }
  errno = saved_errno;
  if (signal->earlier.sa_flags & SA_SIGINFO) {
    signal->earlier.sa_sigaction(signal->number, info, context);
  } else {
    signal->earlier.sa_handler(signal->number);
  }
  saved_errno = errno;
  sigset_t pending;
  sigpending(&pending);
  bool comes_again = is_fault(signal->number) || sigismember(&pending, signal->number);
  bool carries_on = signal->number != SIGABRT &&
                    !(comes_again && disposition(signal->number).sa_handler == SIG_DFL);
  if (carries_on) {
    kp_interval_hold(false);
  } else if (!due) {
    save(signal, false);
  }
  errno = saved_errno;
}

static void handle(int number, siginfo_t *info, void *context) {
  int saved_errno = errno;
  watched_signal *signal = watched;
  while (signal->number != number) {
    signal++;
  }
  if (KP_PEEK(saving.thread) == kp_thread_self()) {
    end_now(saving.number);
  }
  if (signal->earlier.sa_handler != SIG_DFL) {
    pass_to_program(signal, info, context, saved_errno);
    return;
  }
  // A handler installed later may call this one as its predecessor. It would not have called the
  // default, so what happens next is up to it.
  struct sigaction now = disposition(number);
  bool last = is_ours(&now) && getpid() != 1; // The first process is immune to defaults.
  if (last || kp_clock_monotonic_ns() >= KP_PEEK(signal->next_save_ns)) {
    save(signal, last);
  }
  if (is_ours(&now) || is_fault(number)) {
    end_as_by_default(number, info, context);
  }
  errno = saved_errno;
}

// A stack of the program's own may be too small for a handler that did not ask to run on it.
static bool program_has_signal_stack(void) {
  stack_t present;
  return !sigaltstack(NULL, &present) && !(present.ss_flags & SS_DISABLE);
}

void kp_signals_install(void) {
  int for_overflow = program_has_signal_stack() ? 0 : SA_ONSTACK;
  for (watched_signal *signal = watched; signal < watched + KP_COUNT(watched); signal++) {
    signal->earlier = disposition(signal->number);
    if (signal->earlier.sa_handler == SIG_IGN) {
      continue;
    }
    // The program's handler keeps its mask and flags.
    struct sigaction action = signal->earlier;
    if (action.sa_handler == SIG_DFL) {
      action.sa_flags = SA_RESTART | SA_ONSTACK;
      sigemptyset(&action.sa_mask);
    }
    action.sa_flags |= SA_SIGINFO | (signal->number == SIGSEGV ? for_overflow : 0);
    action.sa_sigaction = handle;
    sigaction(signal->number, &action, NULL);
  }
}

void kp_signals_remove(void) {
  for (const watched_signal *signal = watched; signal < watched + KP_COUNT(watched); signal++) {
    struct sigaction now = disposition(signal->number);
    if (is_ours(&now)) {
      sigaction(signal->number, &signal->earlier, NULL);
    }
  }
}
