// The flat timing tables of the summary.
#include "common/base/escape.h"
#include "common/text/parts.h"
#include "common/text/ranking.h"

#include <math.h>

enum {
  TOP_ROWS = 15,
  TOP_MPI_ROWS = 8,
  // What the widest table needs besides its name, device and calls.
  FIXED_COLUMNS = 57,
  SPREAD_COLUMNS = 79,   // The same for the spread over ranks.
  ESTIMATE_COLUMNS = 10, // What the margin and the mark add.
  FEWEST_NAME_COLUMNS = 32,
  FEWEST_ON_NARROW_DISPLAY = 24,
  MOST_NAME_COLUMNS = 200,
};

// A column of devices is worth its room only when they differ.
static size_t device_columns(const kp_profile *profile) {
  const kp_row *first = (const kp_row *)profile->rows.kernels.first;
  bool several = false;
  size_t widest = strlen("device");
  KP_EACH (const kp_row, row, profile->rows.kernels) {
    several |= row->device != first->device;
    widest = KP_MAX(widest, row->device ? strlen(row->device->text) : 0);
  }
  return several ? widest + 2 : 0;
}

bool kp_text_has_devices(const kp_profile *profile) {
  return device_columns(profile) > 0;
}

bool kp_text_has_estimates(kp_sequence rows) {
  KP_EACH (const kp_row, row, rows) {
    if (kp_metrics_are_estimated(row->metrics)) {
      return true;
    }
  }
  return false;
}

double kp_text_launches(const kp_profile *profile) {
  double launches = 0;
  KP_EACH (const kp_row, row, profile->rows.kernels) {
    launches += row->metrics[KP_CALLS];
  }
  return launches;
}

kp_figure kp_text_metric(const double *metrics, kp_metric metric) {
  double value = kp_metrics_value(metrics, metric);
  if (metric == KP_TOTAL_NS || metric == KP_SELF_NS || metric == KP_MEAN_NS) {
    return kp_text_time(metrics, value);
  }
  if (kp_metrics[metric].unit == KP_UNIT_NONE) {
    return kp_figure_count(value);
  }
  return kp_metrics[metric].unit == KP_UNIT_BYTES ? kp_figure_bytes(value) : kp_figure_ns(value);
}

void kp_text_put_metric(kp_table *table, kp_showing showing, const double *metrics,
                        kp_metric metric) {
  kp_table_figure(table, kp_metrics[metric].title, showing, kp_text_metric(metrics, metric));
}

void kp_text_put_share(kp_table *table, const kp_profile *profile, const double *metrics) {
  kp_table_share(table, "%wall", kp_metrics_total_ns(metrics), profile->run.summed_wall_ns,
                 kp_metrics_are_estimated(metrics));
}

void kp_text_put_margin(kp_table *table, bool shown, const double *metrics) {
  kp_figure margin = kp_text_metric(metrics, KP_MARGIN_SQUARED);
  kp_table_figure(table, "+/-", kp_shown_if(shown),
                  kp_figure_if(kp_metrics_are_estimated(metrics), margin));
}

void kp_text_put_kind_and_device(kp_table *table, bool shown, const kp_row *row) {
  KP_LOCAL_OUT(text, 64);
  kp_out_format(&text, "%s %s", kp_kind_name(row->kind), row->device ? row->device->text : "");
  kp_table_words(table, "kind", kp_shown_if(shown), kp_out_string(&text));
}

size_t kp_text_name_columns(const kp_out *out, const kp_profile *profile) {
  double calls = 1000; // As wide as the column's title.
  KP_EACH (const kp_row, row, profile->rows.kernels) {
    calls = fmax(calls, row->metrics[KP_CALLS]);
  }
  size_t taken = FIXED_COLUMNS + device_columns(profile) + strlen(kp_figure_count(calls).text);
  taken = kp_text_has_ranks(profile) ? KP_MAX(taken, SPREAD_COLUMNS) : taken;
  taken += kp_text_has_estimates(profile->rows.kernels) ? ESTIMATE_COLUMNS : 0;
  size_t display = kp_display_columns(out);
  size_t columns = display - KP_MIN(taken, display - FEWEST_NAME_COLUMNS);
  // A narrow display gives up its spare columns rather than the names.
  columns =
      display < KP_DISPLAY_COLUMNS ? KP_MAX(display / 2 - 2, FEWEST_ON_NARROW_DISPLAY) : columns;
  return KP_MIN(columns, MOST_NAME_COLUMNS);
}

size_t kp_text_fair_name_columns(const kp_out *out) {
  size_t columns = KP_MIN(kp_display_columns(out) * 2 / 5, MOST_NAME_COLUMNS);
  return KP_MAX(columns, FEWEST_ON_NARROW_DISPLAY);
}

static void put_times(kp_table *table, const kp_profile *profile, const double *metrics,
                      bool margins) {
  kp_text_put_metric(table, KP_SHOWN, metrics, KP_TOTAL_NS);
  kp_text_put_margin(table, margins, metrics);
  kp_text_put_share(table, profile, metrics);
  kp_text_put_metric(table, KP_SHOWN, metrics, KP_CALLS);
  kp_text_put_metric(table, KP_SHOWN, metrics, KP_MEAN_NS);
  kp_text_put_metric(table, KP_SPARE, metrics, KP_STDDEV_NS);
}

static void write_longest(kp_out *out, const kp_profile *profile) {
  kp_showing devices = kp_shown_if(kp_text_has_devices(profile));
  bool margins = kp_text_has_estimates(profile->rows.kernels);
  for (kp_table *table = KP_TABLE(out, "Kernels"); kp_table_next_pass(table);) {
    kp_ranking ranking = kp_ranking_of(profile->rows.kernels);
    kp_group rest = {0};
    size_t shown = 0;
    for (kp_ranked next; kp_ranking_next(&ranking, &next);) {
      const kp_row *row = next.group.first;
      if (shown++ < TOP_ROWS) {
        kp_table_row(table, 0, kp_ranked_title(&next));
        kp_table_words(table, "kind", KP_SPARE, kp_kind_name(row->kind));
        kp_table_words(table, "device", devices,
                       next.group.mixed_devices ? "" : kp_name_text(row->device));
        put_times(table, profile, next.group.metrics, margins);
      } else {
        kp_group_merge(&rest, next.group);
      }
    }
    if (kp_table_rest_row(table, 0, rest.members,
                          rest.members == 1 ? "other kernel" : "other kernels")) {
      kp_table_skip(table);
      kp_table_skip(table);
      put_times(table, profile, rest.metrics, margins);
    }
  }
}

void kp_text_top_kernels(kp_out *out, const kp_profile *profile) {
  if (!profile->rows.kernels.first) {
    kp_out_text(out, profile->run.filtered_launches > 0 ? "\nNo kernel matched KP_FILTER.\n"
                                                        : "\nNo kernel was launched.\n");
  }
  // Below the kernels it would miss the first screen.
  bool mpi_comes_first = profile->run.mpi_ns >= profile->run.summed_wall_ns / 4;
  if (mpi_comes_first) {
    kp_text_mpi(out, profile, TOP_MPI_ROWS);
  }
  if (kp_text_has_ranks(profile)) {
    kp_text_row_spreads(out, profile, "Kernels, time per rank", profile->rows.kernels, TOP_ROWS);
  } else {
    write_longest(out, profile);
  }
  if (!mpi_comes_first) {
    kp_text_mpi(out, profile, TOP_MPI_ROWS);
  }
  if (kp_text_has_ranks(profile)) {
    kp_text_row_spreads(out, profile, "Regions, time per rank", profile->rows.regions, TOP_ROWS);
  }
}

static void write_durations(kp_out *out, const char *title, kp_sequence rows, bool devices) {
  static const kp_metric durations[] = {KP_MIN_NS, KP_P50_NS, KP_P99_NS, KP_MAX_NS};
  bool margins = kp_text_has_estimates(rows);
  for (kp_table *table = KP_TABLE(out, title); kp_table_next_pass(table);) {
    KP_EACH (const kp_row, row, rows) {
      kp_table_row(table, 0, row->name->brief);
      if (kp_kind_is_kernel(row->kind)) {
        kp_table_words(table, "kind", KP_SPARE, kp_kind_name(row->kind));
        kp_table_words(table, "device", kp_shown_if(devices), kp_name_text(row->device));
      }
      kp_text_put_metric(table, KP_SHOWN, row->metrics, KP_TOTAL_NS);
      kp_text_put_margin(table, margins, row->metrics);
      kp_text_put_metric(table, KP_SHOWN, row->metrics, KP_CALLS);
      for (size_t i = 0; i < KP_COUNT(durations); i++) {
        kp_text_put_metric(table, KP_SPARE, row->metrics, durations[i]);
      }
    }
  }
}

static void write_spreads_if_cut(kp_out *out, const kp_profile *profile, const char *title,
                                 kp_sequence rows) {
  const kp_entry *entry = rows.first;
  for (size_t i = 0; entry && i < TOP_ROWS; i++) {
    entry = entry->next;
  }
  if (entry) {
    kp_text_row_spreads(out, profile, title, rows, SIZE_MAX);
  }
}

void kp_text_all_rows(kp_out *out, const kp_profile *profile) {
  const kp_rows *rows = &profile->rows;
  if (kp_text_has_ranks(profile)) {
    write_spreads_if_cut(out, profile, "All kernels, time per rank", rows->kernels);
    write_spreads_if_cut(out, profile, "All regions, time per rank", rows->regions);
  }
  write_durations(out, "All kernels", rows->kernels, kp_text_has_devices(profile));
  write_durations(out, "All regions", rows->regions, false);
  write_durations(out, "Sections", rows->sections, false);
  write_durations(out, "Fences", rows->fences, false);
}

static void write_full_name(kp_out *out, const kp_name *name) {
  kp_paragraph(out, "", 2, name->brief);
  if (out->display) {
    kp_paragraph(out, "", 6, name->text);
    return;
  }
  // In a file it is left unwrapped, so that it can be searched for and copied.
  kp_out_spaces(out, 6);
  kp_escape(out, name->text, strlen(name->text));
  kp_out_char(out, '\n');
}

void kp_text_full_names(kp_out *out, const kp_profile *profile) {
  bool first = true;
  for (size_t i = 0; i < KP_FLAT_TABLES; i++) {
    KP_EACH (const kp_row, row, *kp_rows_table(&profile->rows, i)) {
      const kp_name *name = row->name;
      if (name->brief != name->text) {
        if (first) {
          kp_display_heading(out, "Full names");
        }
        first = false;
        write_full_name(out, name);
      }
    }
  }
}
