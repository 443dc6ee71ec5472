#include "plugin/lifecycle.h"

#include "plugin/host/console.h"
#include "plugin/host/demangle.h"
#include "plugin/host/io.h"
#include "plugin/host/process.h"
#include "plugin/record/notes.h"
#include "plugin/record/threads.h"
#include "plugin/report/report.h"
#include "plugin/watch/series.h"
#include "plugin/watch/snapshot.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

typedef enum {
  IDLE,
  TAKING_OPTIONS,
  RECORDING,
  OVER,
} stage;

static stage current;
static kp_lock lock; // Held while the stage changes.
static bool gave_help;

typedef struct {
  int saved_errno;
  bool locked;
} transition;

static transition enter(void) {
  return (transition){errno, kp_lock_acquire(&lock)};
}

static void leave(transition t) {
  if (t.locked) {
    kp_lock_release(&lock);
  }
  errno = t.saved_errno;
}

void kp_lifecycle_init(void) {
  transition t = enter();
  if (t.locked && current == IDLE) {
    kp_snapshot_init();
    kp_clock_init();
    kp_console_init();
    kp_process_init();
    kp_demangle_init();
    kp_options_read_environment();
    kp_notes_environment();
    kp_threads_init();
    KP_POKE(current, TAKING_OPTIONS);
  }
  leave(t);
}

void kp_lifecycle_take_arguments(int argc, char **argv) {
  transition t = enter();
  if (t.locked && kp_lifecycle_is_active()) {
    kp_options_read_arguments(argc, argv, current == RECORDING);
  }
  leave(t);
}

static void drain_to_stdout(kp_out *out) {
  kp_io_write(STDOUT_FILENO, out->data, out->used);
}

void kp_lifecycle_help(void) {
  transition t = enter();
  char buffer[4096];
  kp_out out = {.data = buffer, .capacity = sizeof buffer, .drain = drain_to_stdout};
  (void)fflush(stdout); // What the program has printed comes first.
  kp_options_write_help(&out);
  kp_out_flush(&out);
  gave_help = true;
  leave(t);
}

// Kokkos passes the arguments after init, so the options are final only at the first event.
static void start_recording(void) {
  kp_options_finish();
  kp_pool_set_cap(kp_options.max_memory_bytes);
  kp_clock_start(kp_options.clock == KP_CLOCK_AUTO);
  kp_threads_start();
  kp_snapshot_start();
  kp_series_start();
  kp_trace_start();
  gave_help = false;
  KP_POKE(current, RECORDING);
}

bool kp_lifecycle_is_active(void) {
  stage now = KP_PEEK(current);
  return now == TAKING_OPTIONS || now == RECORDING;
}

bool kp_lifecycle_ensure_recording(void) {
  if (KP_PEEK(current) == TAKING_OPTIONS) {
    transition t = enter();
    if (t.locked && current == TAKING_OPTIONS) {
      start_recording();
    }
    leave(t);
  }
  return KP_PEEK(current) == RECORDING;
}

void kp_lifecycle_finalize(void) {
  transition t = enter();
  if (t.locked && kp_lifecycle_is_active()) {
    if (current == TAKING_OPTIONS && !gave_help) {
      start_recording();
    }
    bool recorded = current == RECORDING;
    KP_POKE(current, OVER);
    kp_threads_stop();
    if (recorded) {
      kp_report_write(KP_STATUS_FINALIZED);
    }
  }
  leave(t);
}
