#include "plugin/report/report.h"

#include "common/base/escape.h"
#include "common/json/profile_json.h"
#include "common/text/summary.h"
#include "plugin/host/console.h"
#include "plugin/host/guest.h"
#include "plugin/host/io.h"
#include "plugin/host/process.h"
#include "plugin/host/warnings.h"
#include "plugin/record/fence.h"
#include "plugin/record/notes.h"
#include "plugin/report/collect.h"
#include "plugin/report/files.h"
#include "plugin/setup/pattern.h"
#include "plugin/trace/sink.h"
#include "plugin/watch/series.h"

#include <signal.h>
#include <unistd.h>

#define CANNOT_WRITE "cannot write %s: %s. KP_OUTPUT sets another place."

typedef struct {
  kp_profile profile;
  const kp_entry *last_printed; // The warnings after this one are the report's own.
  char json_path[PATH_MAX + 1], summary_path[PATH_MAX + 1];
  bool has_json, has_summary;
} report;

static kp_lock lock;
static bool finalized, signalled;

bool kp_report_lock(unsigned patience_ms) {
  return kp_lock_acquire_within(&lock, patience_ms);
}

void kp_report_unlock(void) {
  kp_lock_release(&lock);
}

static void describe_run(kp_run *run) {
  kp_process_collect(run);
  run->label = kp_options.label;
  run->fence = kp_options_fence_name();
  run->launch_times = kp_fence_gave_launch_times();
  run->sample = 1;
  run->tool_fences = run->tool_fence_ns = run->skipped_fences = NAN;
  run->clock = kp_clock_name();
  run->tool_bytes = (double)kp_pool_bytes();
}

static void collect(report *r) {
  kp_profile *profile = &r->profile;
  kp_status status = profile->run.status;
  // An exit after a signal may come from its handler, with malloc half-way through a call.
  bool thorough = status == KP_STATUS_FINALIZED || (status == KP_STATUS_EXITED && !signalled);
  profile->rows.still_changing = status != KP_STATUS_FINALIZED;
  kp_warnings_collect(profile);
  r->last_printed = profile->warnings.rows.last;
  double ns_per_tick = kp_clock_ns_per_tick();
  kp_collect_calls(profile, ns_per_tick, thorough);
  kp_series_collect(profile, ns_per_tick);
  kp_collect_memory(profile, ns_per_tick, thorough);
  kp_notes_collect(profile);
  describe_run(&profile->run);
  kp_profile_complete(profile);
}

static void write_json(kp_out *out, kp_profile *profile) {
  kp_profile_write_json(out, profile);
}

static bool write_file(kp_profile *profile, char *path, const char *extension,
                       kp_format_writer *write_format) {
  kp_out out = kp_out_over(path, PATH_MAX + 1);
  kp_pattern_expand(&out, kp_options.output, "");
  kp_out_text(&out, extension);
  int error = kp_files_write(kp_out_string(&out), write_format, profile);
  if (error && profile->run.status == KP_STATUS_RUNNING) {
    kp_warn(KP_WARN_INTERVAL, CANNOT_WRITE, kp_excerpt_of(path).text, kp_io_error_text(error));
  } else if (error) {
    kp_warn_in(profile, KP_WARN_OUTPUT, 1, CANNOT_WRITE, kp_excerpt_of(path).text,
               kp_io_error_text(error));
  }
  return !error;
}

static void announce_file(const char *what, const char *path, const char *more) {
  KP_LOCAL_OUT(escaped, PATH_MAX);
  kp_escape(&escaped, path, strlen(path));
  kp_console_say("%s is in %s%s", what, kp_out_string(&escaped), more);
}

static void announce(report *r) {
  kp_profile *profile = &r->profile;
  if (profile->run.status != KP_STATUS_FINALIZED) {
    KP_LOCAL_OUT(ending, 2048);
    kp_summary_describe_ending(&ending, &profile->run);
    kp_console_say("%s", kp_out_string(&ending));
  }
  for (const kp_entry *entry = r->last_printed ? r->last_printed->next
                                               : profile->warnings.rows.first;
       entry; entry = entry->next) {
    kp_console_say("warning: %s", ((const kp_warning *)entry)->key.message->text);
  }
  if (r->has_summary) {
    announce_file("the summary", r->summary_path, r->has_json ? ", with the profile (.json)" : "");
    return;
  }
  if (r->has_json) {
    announce_file("the profile", r->json_path, "");
  }
  kp_console_say("the summary follows here instead.");
  kp_files_write_to_stderr(kp_summary_write, profile);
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

void kp_report_write(kp_status status, int signal_number) {
  // A child made by vfork or clone has not been through the fork handler.
  if (finalized || getpid() != kp_process.pid) {
    return;
  }
  finalized = status == KP_STATUS_FINALIZED;
  signalled |= status == KP_STATUS_SIGNAL;
  kp_guest guest;
  kp_guest_enter(&guest);
  kp_console_hurry(status == KP_STATUS_SIGNAL);
  sigset_t mask;
  hold_requests_to_stop(&mask);

  report r = {0};
  kp_profile_init(&r.profile, kp_pool_borrow_reserve());
  r.profile.run.status = status;
  r.profile.run.signal = signal_number ? (double)signal_number : NAN;
  kp_sink_flush(status == KP_STATUS_EXITED);
  collect(&r);
  r.has_json = write_file(&r.profile, r.json_path, ".json", write_json);
  r.has_summary = write_file(&r.profile, r.summary_path, ".txt", kp_summary_write);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  if (status != KP_STATUS_RUNNING) {
    announce(&r);
  }
  kp_pool_return_reserve();

  kp_console_hurry(false);
  kp_guest_leave(&guest);
}
