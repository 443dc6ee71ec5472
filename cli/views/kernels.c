// Every kernel on a line of its own, with all that the display has room for.
#include "cli/views/view.h"

static const kp_sort_key keys[] = {
    {"total", kp_by_weight, 0},
    {"%wall", kp_by_metric, KP_TOTAL_NS},
    {"name", kp_by_name_at, offsetof(kp_row, name)},
    {NULL, kp_by_metric, KP_TO_REPORT},
};

typedef struct {
  const kp_profile *profile;
  kp_metric extra; // The one that it is sorted by, if that has no column otherwise.
} kernels_view;

static void put_figures(kp_table *table, const kernels_view *view, const kp_group *group) {
  static const kp_metric per_call[] = {KP_STDDEV_NS, KP_P50_NS, KP_P99_NS, KP_MAX_NS, KP_MIN_NS};
  const double *metrics = group->metrics;
  const double *spread = metrics + KP_SPREAD;
  bool single = group->members == 1;
  kp_table_cell(table, single ? kp_kind_name(group->first->kind) : "");
  kp_table_cell(table, single && group->first->device ? group->first->device->text : "");
  kp_text_put_total(table, metrics);
  kp_text_put_share(table, view->profile, metrics);
  kp_table_figure_if(table, single, kp_text_time(metrics, spread[KP_SPREAD_MAX]));
  kp_table_figure_if(table, single, kp_figure_fixed(spread[KP_SPREAD_MAX_RANK], 0));
  kp_text_put_metric(table, metrics, KP_CALLS);
  kp_text_put_metric(table, metrics, KP_MEAN_NS);
  for (size_t i = 0; single && i < KP_COUNT(per_call); i++) {
    kp_text_put_metric(table, metrics, per_call[i]);
  }
  kp_table_figure_if(table, single, kp_text_metric(metrics, view->extra));
}

static void fill(kp_table *table, const void *context) {
  const kernels_view *view = context;
  kp_row_limit limit = kp_table_limit(table, SIZE_MAX);
  kp_group rest = {0};
  KP_EACH (const kp_row, row, view->profile->rows.kernels) {
    kp_group one = kp_group_of(row);
    if (kp_row_fits(&limit)) {
      kp_table_row(table, 0, row->name->brief);
      put_figures(table, view, &one);
    } else {
      kp_group_merge(&rest, &one);
    }
  }
  if (kp_table_rest_row(table, 0, rest.members,
                        rest.members == 1 ? "other kernel" : "other kernels")) {
    put_figures(table, view, &rest);
  }
}

static bool write_kernels(kp_out *out, kp_profile *profile, const kp_selection *selection) {
  bool ranks = kp_text_has_ranks(profile);
  bool devices = kp_text_has_devices(profile);
  kp_select_rows(&profile->rows.kernels, selection, keys);
  kp_column columns[] = {
      {ranks ? "Kernels, summed over ranks" : "Kernels", KP_WORDS},
      {"kind", KP_SPARE_WORDS},
      {"device", devices ? KP_WORDS : KP_HIDDEN},
      {"total", KP_FIGURES},
      kp_text_margin_column(profile->rows.kernels),
      {"%wall", KP_FIGURES},
      {"slowest", ranks ? KP_FIGURES : KP_HIDDEN},
      {"on rank", ranks ? KP_SPARE_FIGURES : KP_HIDDEN},
      {"calls", KP_FIGURES},
      {"mean", KP_FIGURES},
      {"stddev", KP_SPARE_FIGURES},
      {"p50", KP_SPARE_FIGURES},
      {"p99", KP_SPARE_FIGURES},
      {"max", KP_SPARE_FIGURES},
      {"min", KP_SPARE_FIGURES},
      {0},
      {0},
  };
  kernels_view view = {profile, KP_CALLS};
  kp_sort_key key = kp_sort_key_named(keys, selection->sort, NULL);
  if (key.value == kp_by_metric) {
    kp_column *column = columns;
    while (column->title && strcmp(column->title, key.name) != 0) {
      column++;
    }
    if (!column->title) {
      *column = (kp_column){key.name, KP_FIGURES};
      view.extra = (kp_metric)key.detail;
    }
  }
  return kp_table_print(out, columns, fill, &view);
}

const kp_view kp_kernels_view = {"kernels", "No kernel was launched.", {keys}, write_kernels};
