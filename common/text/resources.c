// The summary's tables of time outside kernels, and of what the process used.
#include "common/text/parts.h"

#include <math.h>

enum {
  USUAL_GAPS = 8,
  MOST_ROWS = 15,
  // Linux brings other threads' CPU time up to date only at its tick.
  LEAST_WALL_FOR_CPU_NS = 1000000,
};

static void put_gap_times(kp_table *table, const kp_profile *profile, const kp_gap *gap) {
  kp_table_figure(table, kp_figure_ns(gap->total_ns));
  kp_table_share(table, gap->total_ns, profile->run.summed_wall_ns, false);
  kp_table_figure(table, kp_figure_count(gap->calls));
}

static void fill_gaps(kp_table *table, const void *context) {
  const kp_profile *profile = context;
  kp_row_limit limit = kp_table_limit(table, USUAL_GAPS);
  kp_gap rest = {0};
  KP_EACH (const kp_gap, gap, profile->gaps.rows) {
    if (kp_row_fits(&limit)) {
      kp_table_row(table, 0, gap->key.after ? gap->key.after->brief : "(the start)");
      kp_table_cell(table, gap->key.before ? gap->key.before->brief : "(the end)");
      put_gap_times(table, profile, gap);
    } else {
      rest.calls += gap->calls;
      rest.total_ns += gap->total_ns;
    }
  }
  if (kp_table_rest_row(table, 0, limit.left_out, "other")) {
    kp_table_cell(table, "");
    put_gap_times(table, profile, &rest);
  }
}

static void put_change(kp_table *table, double bytes) {
  kp_table_figure(table, kp_figure_change(kp_figure_bytes, bytes));
}

static void put_usage(kp_table *table, const char *name, const double *metrics) {
  const double *usage = metrics + KP_USAGE;
  KP_LOCAL_OUT(measured, 80);
  kp_out_format(&measured, "%s of %s", kp_figure_count(fmax(usage[KP_USAGE_CALLS], 0)).text,
                kp_figure_count(metrics[KP_CALLS]).text);
  kp_table_row(table, 0, name);
  kp_table_cell(table, kp_out_string(&measured));
  double wall_ns = usage[KP_USAGE_WALL_NS];
  kp_table_figure(table, kp_figure_ns(wall_ns));
  kp_table_figure(
      table, kp_figure_fixed(
                 wall_ns >= LEAST_WALL_FOR_CPU_NS ? usage[KP_USAGE_CPU_NS] / wall_ns : NAN, 2));
  put_change(table, usage[KP_USAGE_RSS_BYTES]);
  put_change(table, usage[KP_USAGE_VMEM_BYTES]);
  kp_table_figure(table, kp_figure_count(fmax(usage[KP_USAGE_PSS_CALLS], 0)));
  put_change(table, usage[KP_USAGE_PSS_BYTES]);
  put_change(table, usage[KP_USAGE_SWAP_BYTES]);
}

static void fill_phases(kp_table *table, const void *context) {
  kp_row_limit limit = {MOST_ROWS, 0};
  KP_EACH (const kp_phase, phase, *(const kp_sequence *)context) {
    if (kp_row_fits(&limit)) {
      KP_LOCAL_OUT(name, 1024);
      kp_out_format(&name, "%s%s", kp_phase_is_region(phase) ? "  " : "", phase->key.name->brief);
      put_usage(table, kp_out_string(&name), phase->metrics);
    }
  }
  kp_table_rest_row(table, 1, limit.left_out, "more in the profile");
}

// The longest rows, and any other that moved the RSS by much.
static void fill_rows(kp_table *table, const void *context) {
  size_t count = 0;
  KP_EACH (const kp_row, row, *(const kp_sequence *)context) {
    const double *usage = row->metrics + KP_USAGE;
    size_t most = fabs(usage[KP_USAGE_RSS_BYTES]) >= 1 << 20 ? 2 * MOST_ROWS : MOST_ROWS;
    if (usage[KP_USAGE_CALLS] > 0 && count < most) {
      put_usage(table, row->name->brief, row->metrics);
      count++;
    }
  }
}

static size_t write_usage(kp_out *out, const char *title, const kp_sequence *rows, bool with_pss,
                          void (*fill)(kp_table *, const void *)) {
  kp_column_style pss = with_pss ? KP_SPARE_FIGURES : KP_HIDDEN;
  const kp_column columns[] = {
      {title, KP_WORDS},    {"calls measured", KP_FIGURES},
      {"wall", KP_FIGURES}, {"CPU/wall*", KP_FIGURES},
      {"RSS", KP_FIGURES},  {"vmem", KP_SPARE_FIGURES},
      {"with PSS", pss},    {"PSS", pss},
      {"swap", pss},        {0},
  };
  return kp_table_print(out, columns, fill, rows);
}

static bool has_pss(kp_sequence rows) {
  KP_EACH (const kp_row, row, rows) {
    if (row->metrics[KP_USAGE + KP_USAGE_PSS_CALLS] > 0) {
      return true;
    }
  }
  return false;
}

size_t kp_text_gaps(kp_out *out, const kp_profile *profile) {
  static const kp_column columns[] = {
      {"Outside kernels, after", KP_WORDS},
      {"and before", KP_WORDS},
      {"total", KP_FIGURES},
      {"%wall", KP_FIGURES},
      {"times", KP_FIGURES},
      {0},
  };
  return kp_table_print(out, columns, fill_gaps, profile);
}

void kp_text_resources(kp_out *out, const kp_profile *profile) {
  const kp_rows *rows = &profile->rows;
  if (rows->kernels.first) {
    kp_text_gaps(out, profile);
  }
  size_t shown = write_usage(out, "Usage by phase", &profile->phases.rows, true, fill_phases);
  write_usage(out, "Usage by region", &rows->regions, has_pss(rows->regions), fill_rows);
  shown += write_usage(out, "Usage by kernel", &rows->kernels, has_pss(rows->kernels), fill_rows);
  if (shown) {
    kp_paragraph(out, "  * ", 4,
                 "CPU time of the whole process. Idle OpenMP workers spin unless "
                 "OMP_WAIT_POLICY=passive, so a high ratio does not prove useful parallel work. A "
                 "rise in RSS shows who touched the pages first.");
  }
}
