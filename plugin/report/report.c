#include "plugin/report/report.h"

#include "plugin/device/fence.h"
#include "plugin/host/guest.h"
#include "plugin/host/process.h"
#include "plugin/io/console.h"
#include "plugin/io/warnings.h"
#include "plugin/record/notes.h"
#include "plugin/report/collect.h"
#include "plugin/report/publish.h"
#include "plugin/trace/sink.h"
#include "plugin/watch/series.h"

#include <signal.h>
#include <unistd.h>

// A file from each of more ranks is the burden that KP_MPI=on is there to avoid.
enum {
  MOST_RANKS_WITH_INTERIM_FILES = 512
};

// All of this belongs to the holder of the lock.
static kp_lock lock;
static kp_profile profile;
static const kp_entry *last_printed; // The warnings after this one are the report's own.
static kp_publication own_files, job_files;
static bool held, merged, signalled;
static bool job_was_shown; // Rank 0 had the job's summary, but could not save the profile.
static bool closed;        // The last word has been written.

bool kp_report_lock(unsigned patience_ms) {
  return kp_lock_acquire_within(&lock, patience_ms);
}

void kp_report_unlock(void) {
  kp_lock_release(&lock);
}

static void flush_streams(kp_status status) {
  kp_sink_flush(status == KP_STATUS_EXITED);
  kp_timeline_flush_all(status != KP_STATUS_RUNNING);
}

static void describe_run(kp_run *run) {
  kp_process_collect(run);
  run->label = kp_options.label;
  run->sample = (double)kp_options.sample;
  run->clock = kp_clock_name();
  run->tool_bytes = (double)kp_pool_bytes();
}

// The profile lasts until the reserve is returned.
static void collect(kp_status status, int signal_number) {
  flush_streams(status);
  kp_profile_init(&profile, kp_pool_borrow_reserve());
  profile.run.status = status;
  profile.run.signal = signal_number ? (double)signal_number : NAN;
  // An exit after a signal may come from its handler, with malloc half-way through a call.
  bool thorough = status <= KP_STATUS_MPI_FINALIZE || (status == KP_STATUS_EXITED && !signalled);
  profile.rows.still_changing = status != KP_STATUS_FINALIZED;
  kp_warnings_collect(&profile);
  last_printed = profile.warnings.rows.last;
  double ns_per_tick = kp_clock_ns_per_tick();
  kp_collect_calls(&profile, ns_per_tick, thorough);
  kp_series_collect(&profile, ns_per_tick);
  kp_collect_memory(&profile, ns_per_tick, thorough);
  kp_notes_collect(&profile);
  kp_fence_collect(&profile.run, ns_per_tick);
  describe_run(&profile.run);
  kp_profile_complete(&profile);
}

// A request to stop that came on this thread would find the lock taken, and end the process
// with no files. So it waits until they are written.
static void hold_requests_to_stop(sigset_t *mask) {
  sigset_t requests;
  sigemptyset(&requests);
  sigaddset(&requests, SIGTERM);
  sigaddset(&requests, SIGINT);
  sigaddset(&requests, SIGXCPU);
  pthread_sigmask(SIG_BLOCK, &requests, mask);
}

// Once the job's profile is written, only a crash has anything to add.
static bool is_wanted(kp_status status) {
  if (merged && status != KP_STATUS_SIGNAL) {
    flush_streams(status);
    return false;
  }
  return !closed && !(held && status == KP_STATUS_RUNNING);
}

static void write_report(kp_status status, int signal_number, bool aloud) {
  // A child made by vfork or clone has not been through the fork handler.
  if (getpid() != kp_process.pid || !is_wanted(status)) {
    return;
  }
  closed = status == KP_STATUS_FINALIZED && aloud;
  signalled |= status == KP_STATUS_SIGNAL;
  kp_guest guest;
  kp_guest_enter(&guest);
  kp_console_hurry(status == KP_STATUS_SIGNAL);
  sigset_t mask;
  hold_requests_to_stop(&mask);
  if (!held) {
    collect(status, signal_number);
  }
  kp_publish_files(&own_files, &profile, merged ? KP_BESIDE_THE_JOB : KP_FOR_RANK, !aloud);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  if (aloud) {
    kp_publish_ending(&profile);
    kp_publish_warnings(&profile, last_printed);
    if (own_files.has_summary || !job_was_shown || status == KP_STATUS_SIGNAL) {
      kp_publish_places(&own_files, &profile);
    }
  }
  if (!held) {
    kp_pool_return_reserve();
  }
  kp_console_hurry(false);
  kp_guest_leave(&guest);
}

void kp_report_write(kp_status status, int signal_number) {
  write_report(status, signal_number, status != KP_STATUS_RUNNING);
}

static void write_with_lock(kp_status status, bool aloud) {
  if (kp_report_lock(KP_ENDLESS_PATIENCE_MS)) {
    write_report(status, 0, aloud);
    kp_report_unlock();
  }
}

void kp_report_end(kp_status status) {
  write_with_lock(status, true);
}

void kp_report_in_case(kp_status status) {
  write_with_lock(status, false);
}

// Takes the lock for a step that a request to stop must not find half done.
static bool begin_step(sigset_t *mask) {
  hold_requests_to_stop(mask);
  bool locked = kp_report_lock(KP_ENDLESS_PATIENCE_MS);
  if (!locked) {
    pthread_sigmask(SIG_SETMASK, mask, NULL);
  }
  return locked;
}

static void end_step(const sigset_t *mask) {
  kp_report_unlock();
  pthread_sigmask(SIG_SETMASK, mask, NULL);
}

void kp_report_hold(kp_status status) {
  sigset_t mask;
  if (!begin_step(&mask)) {
    return;
  }
  if (!held && !closed) {
    collect(status, 0);
    KP_POKE(held, true);
    // MPI_Abort, or the launcher's SIGKILL when another rank dies, would leave nothing.
    if (kp_process.world_size <= MOST_RANKS_WITH_INTERIM_FILES || kp_options.interval_seconds > 0) {
      write_report(status, 0, false);
    }
  }
  end_step(&mask);
}

const kp_profile *kp_report_held(void) {
  return KP_PEEK(held) ? &profile : NULL;
}

bool kp_report_publish_merged(kp_profile *job) {
  sigset_t mask;
  if (!begin_step(&mask)) {
    return false;
  }
  const kp_entry *last_of_ranks = job->warnings.rows.last;
  kp_publish_files(&job_files, job, KP_FOR_JOB, false);
  merged = job_files.has_json;
  closed |= merged && profile.run.status == KP_STATUS_FINALIZED;
  if (merged) {
    kp_publish_ending(job);
    kp_publish_warnings(&profile, last_printed);
  }
  kp_publish_warnings(job, last_of_ranks);
  kp_publish_places(&job_files, job);
  end_step(&mask);
  return job_files.has_json;
}

void kp_report_release(bool was_merged, bool was_shown) {
  sigset_t mask;
  if (!kp_report_held() || !begin_step(&mask)) {
    return;
  }
  merged = was_merged;
  job_was_shown = was_shown;
  if (merged) {
    kp_publish_withdraw(&own_files, &job_files);
  } else {
    write_report(profile.run.status, 0, profile.run.status == KP_STATUS_FINALIZED);
  }
  closed |= profile.run.status == KP_STATUS_FINALIZED;
  KP_POKE(held, false);
  kp_pool_return_reserve();
  end_step(&mask);
}
