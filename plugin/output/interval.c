#include "plugin/output/interval.h"

#include "plugin/output/report.h"
#include "plugin/sys/clock.h"
#include "plugin/sys/io.h"
#include "plugin/sys/usage.h"
#include "plugin/sys/warnings.h"

#include <signal.h>
#include <time.h>

#define SECOND_NS UINT64_C(1000000000)

static uint64_t interval_ns;
static uint64_t held_until_ns;
static bool stopped;

void kp_interval_hold(bool held) {
  KP_POKE(held_until_ns, held ? kp_clock_monotonic_ns() + SECOND_NS : 0);
}

void kp_interval_stop(void) {
  KP_POKE(stopped, true);
}

static bool may_save(void) {
  return !KP_PEEK(stopped) && kp_clock_monotonic_ns() >= KP_PEEK(held_until_ns);
}

void kp_interval_save_now(void) {
  kp_report_running(may_save);
}

// A process whose main thread has called pthread_exit ends with its last thread, and this one
// must not keep it alive. So it sleeps a second at most between looks.
static bool sleep_one_interval(void) {
  for (uint64_t left_ns = interval_ns; left_ns;) {
    uint64_t ns = KP_MIN(left_ns, SECOND_NS - 1);
    nanosleep(&(struct timespec){.tv_nsec = (long)ns}, NULL);
    left_ns -= ns;
    if (KP_PEEK(stopped) || kp_usage_is_last_thread()) {
      return false;
    }
  }
  return true;
}

static void *rewrite_profile(void *unused) {
  while (sleep_one_interval()) {
    kp_interval_save_now();
  }
  return unused;
}

void kp_interval_start(double seconds) {
  // Never so often that a signal handler finds no moment to take the lock.
  interval_ns = (uint64_t)(KP_MAX(seconds, 0.001) * 1e9);
  // The thread inherits this mask, and so never takes a signal that is meant for the program.
  sigset_t all;
  sigset_t mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  pthread_t thread;
  int error = pthread_create(&thread, NULL, rewrite_profile, NULL);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  if (error) {
    kp_warn(KP_WARN_INTERVAL, "cannot start the thread for KP_INTERVAL: %s.",
            kp_io_error_text(error));
    return;
  }
  pthread_setname_np(thread, "kp-interval");
  pthread_detach(thread);
}
