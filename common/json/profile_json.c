#include "common/json/profile_json.h"

#include "common/json/members.h"

#include <math.h>

static void put_settings(kp_json *json, const char *key, const kp_list *settings) {
  kp_json_open(json, key, '{');
  KP_EACH (const kp_setting, setting, settings->rows) {
    kp_json_put_name(json, setting->key.name->text, setting->value);
  }
  kp_json_close(json, '}');
}

// What `run` and a row of `ranks` have in common.
static void put_process(kp_json *json, const kp_run *run) {
  kp_json_number(json, "rank", run->rank);
  kp_json_string(json, "host", run->host);
  kp_json_number(json, "pid", run->pid);
  kp_json_string(json, "status", kp_status_name(run->status));
  kp_json_number(json, "wall_ns", run->wall_ns);
  kp_json_number(json, "kernel_ns", run->kernel_ns);
  kp_json_number(json, "peak_bytes", run->peak_bytes);
}

static void put_run(kp_json *json, const kp_run *run) {
  kp_json_open(json, "run", '{');
  kp_json_string(json, "program", run->program);
  kp_json_string(json, "command", run->command);
  kp_json_string(json, "label", run->label);
  kp_json_string(json, "start_time", run->start_time);
  kp_json_string(json, "job", run->job);
  kp_json_number(json, "world_size", run->world_size);
  put_process(json, run);
  kp_json_number(json, "signal", run->signal ? (double)run->signal : NAN);
  kp_json_open(json, "in_flight", '[');
  for (size_t i = 0; i < run->in_flight_count; i++) {
    kp_json_put_name(json, NULL, run->in_flight[i]);
  }
  kp_json_close(json, ']');
  kp_json_number(json, "threads", run->threads);
  kp_json_number(json, "kernel_threads", run->kernel_threads);
  kp_json_number(json, "openmp_threads", run->openmp_threads);
  kp_json_number(json, "cpu_ns", run->cpu_ns);
  kp_json_number(json, "overhead_ns", run->overhead_ns);
  kp_json_number(json, "involuntary_switches", run->involuntary_switches);
  kp_json_number(json, "runqueue_ns", run->runqueue_ns);
  kp_json_number(json, "host_peak_bytes", run->host_peak_bytes);
  kp_json_number(json, "peak_rss_bytes", run->peak_rss_bytes);
  kp_json_string(json, "fence", run->fence);
  kp_json_bool(json, "launch_times", run->launch_times);
  kp_json_string(json, "clock", run->clock);
  kp_json_bool(json, "partial", run->partial);
  kp_json_number(json, "tool_bytes", run->tool_bytes);
  put_settings(json, "environment", &run->environment);
  put_settings(json, "metadata", &run->metadata);
  kp_json_close(json, '}');
}

static void put_ranks(kp_json *json, const kp_run *run) {
  kp_json_open(json, "ranks", '[');
  kp_json_open(json, NULL, '{');
  put_process(json, run);
  kp_json_close(json, '}');
  kp_json_close(json, ']');
}

static void put_timing(kp_json *json, const kp_row *row) {
  static const struct {
    const char *key;
    kp_metric metric;
  } fields[] = {
      {"calls", KP_CALLS},
      {"total_ns", KP_TOTAL_NS},
      {"self_ns", KP_SELF_NS},
      {"min_ns", KP_MIN_NS},
      {"max_ns", KP_MAX_NS},
      {"stddev_ns", KP_STDDEV_NS},
      {"p50_ns", KP_P50_NS},
      {"p99_ns", KP_P99_NS},
      {"first_ns", KP_FIRST_NS},
      {"last_ns", KP_LAST_NS},
      {"sum_ns", KP_SUM_NS},
      {"m2", KP_M2},
      {"timed_calls", KP_TIMED_CALLS},
  };
  bool timed = kp_metrics_have_time(row->metrics);
  for (size_t i = 0; i < KP_COUNT(fields); i++) {
    bool known = timed || fields[i].metric == KP_CALLS || fields[i].metric == KP_TIMED_CALLS;
    kp_json_number(json, fields[i].key, known ? row->metrics[fields[i].metric] : NAN);
  }
  kp_json_open(json, "histogram", '[');
  for (uint32_t i = 0; i < row->histogram.used; i++) {
    kp_json_open(json, NULL, '[');
    kp_json_number(json, NULL, (double)row->histogram.bins[i].bucket);
    kp_json_number(json, NULL, (double)row->histogram.bins[i].count);
    kp_json_close(json, ']');
  }
  kp_json_close(json, ']');
}

static void put_usage(kp_json *json, const double *usage) {
  static const char *const keys[KP_USAGE_COUNT] = {"calls",      "wall_ns",   "cpu_ns",
                                                   "vmem_bytes", "rss_bytes", "pss_calls",
                                                   "pss_bytes",  "swap_bytes"};
  if (usage[KP_USAGE_CALLS] > 0) {
    kp_json_open(json, "usage", '{');
    for (size_t i = 0; i < KP_USAGE_COUNT; i++) {
      kp_json_number(json, keys[i], usage[i]);
    }
    kp_json_close(json, '}');
  }
}

static void put_row(kp_json *json, const void *item) {
  const kp_row *row = item;
  kp_json_put_name(json, "name", row->name);
  if (row->parent || kp_kind_is_kernel(row->kind)) {
    kp_json_string(json, "kind", kp_kind_name(row->kind));
  }
  if (kp_kind_is_kernel(row->kind)) {
    kp_json_put_name(json, "device", row->device);
  }
  put_timing(json, row);
  put_usage(json, row->metrics + KP_USAGE);
  if (row->kind == KP_REGION || row->metrics[KP_ALLOCATIONS] > 0) {
    kp_json_number(json, "allocations", row->metrics[KP_ALLOCATIONS]);
    kp_json_number(json, "allocated_bytes", row->metrics[KP_ALLOCATED_BYTES]);
    kp_json_number(json, "peak_bytes", row->metrics[KP_PEAK_BYTES]);
  }
}

static void put_tree(kp_json *json, const kp_row *root) {
  kp_json_open(json, "tree", '[');
  for (const kp_row *row = kp_tree_next(root); row; row = kp_tree_next(row)) {
    kp_json_open(json, NULL, '{');
    kp_json_number(json, "id", row->id);
    kp_json_number(json, "parent", row->parent == root ? NAN : (double)row->parent->id);
    put_row(json, row);
    kp_json_close(json, '}');
  }
  kp_json_close(json, ']');
}

static void put_gap(kp_json *json, const void *item) {
  const kp_gap *gap = item;
  kp_json_put_name(json, "after", gap->key.after);
  kp_json_put_name(json, "before", gap->key.before);
  kp_json_number(json, "calls", gap->calls);
  kp_json_number(json, "total_ns", gap->total_ns);
}

static void put_phase(kp_json *json, const void *item) {
  const kp_phase *phase = item;
  kp_json_put_name(json, "name", phase->key.name);
  kp_json_string(json, "kind", phase->key.is_region ? "region" : "process");
  kp_json_number(json, "calls", phase->metrics[KP_CALLS]);
  put_usage(json, phase->metrics + KP_USAGE);
}

static void put_copy(kp_json *json, const void *item) {
  const kp_copy *copy = item;
  kp_json_put_name(json, "from", copy->key.from);
  kp_json_put_name(json, "to", copy->key.to);
  kp_json_put_name(json, "source", copy->key.source);
  kp_json_put_name(json, "destination", copy->key.destination);
  kp_json_number(json, "calls", copy->calls);
  kp_json_number(json, "bytes", copy->bytes);
  kp_json_number(json, "total_ns", copy->timed ? copy->total_ns : NAN);
}

static void put_dual_view(kp_json *json, const void *item) {
  const kp_dual_view *view = item;
  kp_json_put_name(json, "label", view->key.label);
  kp_json_number(json, "syncs_to_host", view->counts[KP_SYNC_TO_HOST]);
  kp_json_number(json, "syncs_to_device", view->counts[KP_SYNC_TO_DEVICE]);
  kp_json_number(json, "host_modifies", view->counts[KP_MODIFY_ON_HOST]);
  kp_json_number(json, "device_modifies", view->counts[KP_MODIFY_ON_DEVICE]);
}

static void put_mark(kp_json *json, const void *item) {
  const kp_mark *mark = item;
  kp_json_put_name(json, "name", mark->key.name);
  kp_json_number(json, "count", mark->count);
}

static void put_warning(kp_json *json, const void *item) {
  const kp_warning *warning = item;
  kp_json_put_name(json, "code", warning->key.code);
  kp_json_number(json, "count", warning->count);
  kp_json_put_name(json, "message", warning->message);
}

void kp_profile_write_json(kp_out *out, const kp_profile *profile) {
  kp_json json = {.out = out};
  kp_json_open(&json, NULL, '{');
  kp_json_string(&json, "format", KP_PROFILE_FORMAT);
  kp_json_number(&json, "version", KP_PROFILE_VERSION);
  put_run(&json, &profile->run);
  put_ranks(&json, &profile->run);
  kp_json_put_all(&json, "kernels", profile->rows.kernels, put_row);
  kp_json_put_all(&json, "regions", profile->rows.regions, put_row);
  kp_json_put_all(&json, "sections", profile->rows.sections, put_row);
  kp_json_put_all(&json, "fences", profile->rows.fences, put_row);
  put_tree(&json, &profile->rows.root);
  kp_json_put_all(&json, "gaps", profile->gaps.rows, put_gap);
  kp_json_put_all(&json, "phases", profile->phases.rows, put_phase);
  kp_json_put_memory(&json, profile);
  kp_json_put_all(&json, "copies", profile->copies.rows, put_copy);
  kp_json_put_all(&json, "dual_views", profile->dual_views.rows, put_dual_view);
  kp_json_put_all(&json, "marks", profile->marks.rows, put_mark);
  kp_json_put_all(&json, "warnings", profile->warnings.rows, put_warning);
  kp_json_close(&json, '}');
  kp_out_char(out, '\n');
}
