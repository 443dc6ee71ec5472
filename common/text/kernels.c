// The flat timing tables of the summary.
#include "common/base/escape.h"
#include "common/text/parts.h"
#include "common/text/ranking.h"

#include <math.h>

enum {
  TOP_ROWS = 15,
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

kp_column kp_text_margin_column(kp_sequence rows) {
  return (kp_column){"+/-", kp_text_has_estimates(rows) ? KP_FIGURES : KP_HIDDEN};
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

void kp_text_put_share(kp_table *table, const kp_profile *profile, const double *metrics) {
  kp_table_share(table, kp_metrics_total_ns(metrics), profile->run.summed_wall_ns,
                 kp_metrics_are_estimated(metrics));
}

void kp_text_put_total(kp_table *table, const double *metrics) {
  kp_text_put_metric(table, metrics, KP_TOTAL_NS);
  kp_table_figure_if(table, kp_metrics_are_estimated(metrics),
                     kp_text_metric(metrics, KP_MARGIN_SQUARED));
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

static void put_identity(kp_table *table, const char *name, const kp_row *row, bool with_device) {
  kp_table_row(table, 0, name);
  kp_table_cell(table, row ? kp_kind_name(row->kind) : "");
  kp_table_cell(table, row && with_device && row->device ? row->device->text : "");
}

static void put_share(kp_table *table, const kp_profile *profile, const double *metrics) {
  kp_text_put_total(table, metrics);
  kp_text_put_share(table, profile, metrics);
  kp_text_put_metric(table, metrics, KP_CALLS);
  kp_text_put_metric(table, metrics, KP_MEAN_NS);
  kp_text_put_metric(table, metrics, KP_STDDEV_NS);
}

static void fill_top(kp_table *table, const void *context) {
  const kp_profile *profile = context;
  kp_ranking ranking = kp_ranking_of(profile->rows.kernels);
  kp_group rest = {0};
  size_t shown = 0;
  for (kp_ranked next; kp_ranking_next(&ranking, &next);) {
    if (shown++ < TOP_ROWS) {
      put_identity(table, kp_ranked_title(&next), next.group.first, !next.group.mixed_devices);
      put_share(table, profile, next.group.metrics);
    } else {
      kp_group_merge(&rest, &next.group);
    }
  }
  if (rest.members) {
    KP_LOCAL_OUT(title, 64);
    double count = (double)rest.members;
    kp_out_format(&title, "%s other kernel%s", kp_figure_count(count).text, kp_plural(count));
    put_identity(table, kp_out_string(&title), NULL, false);
    put_share(table, profile, rest.metrics);
  }
}

void kp_text_top_kernels(kp_out *out, const kp_profile *profile) {
  const kp_column columns[] = {
      {"Kernels", KP_WORDS},
      {"kind", KP_SPARE_WORDS},
      {"device", device_columns(profile) ? KP_WORDS : KP_HIDDEN},
      {"total", KP_FIGURES},
      kp_text_margin_column(profile->rows.kernels),
      {"%wall", KP_FIGURES},
      {"calls", KP_FIGURES},
      {"mean", KP_FIGURES},
      {"stddev", KP_SPARE_FIGURES},
      {0},
  };
  if (!profile->rows.kernels.first) {
    kp_out_text(out, profile->run.filtered_launches > 0 ? "\nNo kernel matched KP_FILTER.\n"
                                                        : "\nNo kernel was launched.\n");
  }
  if (kp_text_has_ranks(profile)) {
    kp_text_row_spreads(out, "Kernels, time per rank", profile->rows.kernels, TOP_ROWS);
    kp_text_row_spreads(out, "Regions, time per rank", profile->rows.regions, TOP_ROWS);
  } else {
    kp_table_print(out, columns, fill_top, profile);
  }
}

static void fill_spread(kp_table *table, const void *context) {
  static const kp_metric spread[] = {KP_MIN_NS, KP_P50_NS, KP_P99_NS, KP_MAX_NS};
  KP_EACH (const kp_row, row, *(const kp_sequence *)context) {
    const double *metrics = row->metrics;
    put_identity(table, row->name->brief, row, true);
    kp_text_put_total(table, metrics);
    kp_text_put_metric(table, metrics, KP_CALLS);
    for (size_t i = 0; i < KP_COUNT(spread); i++) {
      kp_text_put_metric(table, metrics, spread[i]);
    }
  }
}

static void write_spread(kp_out *out, const char *title, const kp_sequence *rows, bool kinds,
                         bool devices) {
  const kp_column columns[] = {
      {title, KP_WORDS},
      {"kind", kinds ? KP_SPARE_WORDS : KP_HIDDEN},
      {"device", devices ? KP_WORDS : KP_HIDDEN},
      {"total", KP_FIGURES},
      kp_text_margin_column(*rows),
      {"calls", KP_FIGURES},
      {"min", KP_SPARE_FIGURES},
      {"p50", KP_SPARE_FIGURES},
      {"p99", KP_SPARE_FIGURES},
      {"max", KP_SPARE_FIGURES},
      {0},
  };
  kp_table_print(out, columns, fill_spread, rows);
}

static void write_spreads_if_cut(kp_out *out, const char *title, kp_sequence rows) {
  const kp_entry *entry = rows.first;
  for (size_t i = 0; entry && i < TOP_ROWS; i++) {
    entry = entry->next;
  }
  if (entry) {
    kp_text_row_spreads(out, title, rows, SIZE_MAX);
  }
}

void kp_text_all_rows(kp_out *out, const kp_profile *profile) {
  const kp_rows *rows = &profile->rows;
  if (kp_text_has_ranks(profile)) {
    write_spreads_if_cut(out, "All kernels, time per rank", rows->kernels);
    write_spreads_if_cut(out, "All regions, time per rank", rows->regions);
  }
  write_spread(out, "All kernels", &rows->kernels, true, device_columns(profile));
  write_spread(out, "All regions", &rows->regions, false, false);
  write_spread(out, "Sections", &rows->sections, false, false);
  write_spread(out, "Fences", &rows->fences, false, false);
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
