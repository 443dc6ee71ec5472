#include "plugin/report/report.h"

#include "common/base/escape.h"
#include "common/json/profile_json.h"
#include "common/text/summary.h"
#include "plugin/host/console.h"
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

static void describe_run(kp_run *run) {
  kp_process_collect(run);
  run->label = kp_options.label;
  run->fence = kp_options_fence_name();
  run->launch_times = kp_fence_gave_launch_times();
  run->clock = kp_clock_name();
  run->tool_bytes = (double)kp_pool_bytes();
}

// Prints the warnings that follow `printed`, which the report itself has come upon.
static void announce_after(const kp_profile *profile, const kp_entry *printed) {
  for (const kp_entry *entry = printed ? printed->next : profile->warnings.rows.first; entry;
       entry = entry->next) {
    kp_console_say("warning: %s", ((const kp_warning *)entry)->message->text);
  }
}

static void write_json(kp_out *out, kp_profile *profile) {
  kp_profile_write_json(out, profile);
}

// Leaves the file's path in `path`.
static bool write_file(kp_profile *profile, kp_out *path, const char *extension,
                       kp_format_writer *write_format) {
  path->used = 0;
  kp_pattern_expand(path, kp_options.output, "");
  kp_out_text(path, extension);
  int error = kp_files_write(kp_out_string(path), write_format, profile);
  if (error) {
    kp_warn_in(profile, KP_WARN_OUTPUT, 1, "cannot write %s: %s. KP_OUTPUT sets another place.",
               kp_excerpt_of(path->data).text, kp_io_error_text(error));
  }
  return !error;
}

static void announce_file(const char *what, const char *path, const char *more) {
  KP_LOCAL_OUT(escaped, PATH_MAX);
  kp_escape(&escaped, path, strlen(path));
  kp_console_say("%s is in %s%s", what, kp_out_string(&escaped), more);
}

void kp_report_write(kp_status status) {
  kp_sink_flush();
  kp_profile profile = {.arena = kp_pool_borrow_reserve(), .run.status = status};
  kp_warnings_collect(&profile);
  const kp_entry *printed = profile.warnings.rows.last;
  double ns_per_tick = kp_clock_ns_per_tick();
  kp_collect_calls(&profile, ns_per_tick, true);
  kp_series_collect(&profile, ns_per_tick);
  kp_collect_memory(&profile, ns_per_tick, true);
  kp_notes_collect(&profile);
  describe_run(&profile.run);
  kp_profile_complete(&profile);

  KP_LOCAL_OUT(json_path, PATH_MAX + 1);
  KP_LOCAL_OUT(summary_path, PATH_MAX + 1);
  bool has_json = write_file(&profile, &json_path, ".json", write_json);
  bool has_summary = write_file(&profile, &summary_path, ".txt", kp_summary_write);
  announce_after(&profile, printed);
  if (has_summary) {
    announce_file("the summary", summary_path.data, has_json ? ", with the profile (.json)" : "");
  } else {
    if (has_json) {
      announce_file("the profile", json_path.data, "");
    }
    kp_console_say("the summary follows here instead.");
    kp_files_write_to_stderr(kp_summary_write, &profile);
  }
  kp_pool_return_reserve();
}
