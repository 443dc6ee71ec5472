// The JSON of kokkos-tools' kernel timer. It has two dialects, whose keys do not collide, so one
// file serves the scripts of both.
#include "cli/export/export.h"
#include "cli/export/timer.h"

typedef struct {
  const char *kernel_time, *outside_time, *regions, *kernels;
  const char *for_type, *reduce_type, *scan_type;
  bool counts_launches; // In "unique-kernel-calls", where the other counts names.
} dialect;

static const dialect of_timer = {
    "total-kernel-times", "total-non-kernel-times", "region-perf-info", "kernel-perf-info",
    "PARALLEL-FOR",       "PARALLEL-REDUCE",        "PARALLEL-SCAN",    false};
static const dialect of_json_writer = {
    "total-kernel-time", "total-non-kernel-time", "region-data",   "kernel-data",
    "PARALLEL_FOR",      "PARALLEL_REDUCE",       "PARALLEL_SCAN", true};

static const char *type_of(const dialect *words, kp_kind kind) {
  switch (kind) {
  case KP_REDUCE:
    return words->reduce_type;
  case KP_SCAN:
    return words->scan_type;
  case KP_REGION:
    return "REGION";
  default:
    return words->for_type;
  }
}

static void put_entries(kp_json *json, const dialect *words, const char *key, kp_sequence entries) {
  kp_json_open(json, key, '[');
  KP_EACH (const kp_timer_entry, entry, entries) {
    kp_json_open(json, NULL, '{');
    kp_json_string(json, "kernel-name", entry->key.name->text);
    kp_json_number(json, "call-count", entry->metrics[KP_CALLS]);
    kp_export_seconds(json, "total-time", entry->metrics[KP_TOTAL_NS]);
    kp_export_seconds(json, "time-per-call", kp_timer_ns_per_call(entry));
    kp_json_string(json, "kernel-type", type_of(words, entry->kind));
    if (kp_metrics_are_estimated(entry->metrics)) {
      kp_json_bool(json, "estimated", true);
      kp_export_seconds(json, "total-time-margin", kp_metrics_margin_ns(entry->metrics));
    }
    kp_json_close(json, '}');
  }
  kp_json_close(json, ']');
}

static void put_members(kp_json *json, const dialect *words, const kp_timer_view *view) {
  kp_export_seconds(json, "total-app-time", view->wall_ns);
  kp_export_seconds(json, words->kernel_time, view->kernel_ns);
  kp_export_seconds(json, words->outside_time, view->outside_ns);
  kp_json_number(json, "percent-in-kernels", kp_timer_percent(view->kernel_ns, view->wall_ns));
  if (view->is_estimated) {
    kp_json_bool(json, "estimated", true);
  }
  kp_json_number(json, "unique-kernel-calls",
                 words->counts_launches ? view->launches : (double)kp_list_count(&view->kernels));
  put_entries(json, words, words->regions, view->regions.rows);
  put_entries(json, words, words->kernels, view->kernels.rows);
}

void kp_export_kokkos_json(kp_out *out, kp_profile *profile, kp_export_options options) {
  (void)options;
  kp_timer_view view = kp_timer_view_of(profile);
  kp_json json = {.out = out};
  kp_json_open(&json, NULL, '{');
  kp_json_open(&json, "kokkos-kernel-data", '{');
  put_members(&json, &of_timer, &view);
  kp_json_close(&json, '}');
  put_members(&json, &of_json_writer, &view);
  kp_json_close(&json, '}');
  kp_out_char(out, '\n');
}
