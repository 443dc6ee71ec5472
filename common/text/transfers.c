// The summary's tables of data movement: deep copies, scalar fills and DualViews.
#include "common/text/parts.h"

#include <math.h>

enum {
  USUAL_COPIES = 20
};

typedef struct {
  const kp_profile *profile;
  bool fills;
} copy_view;

static void put_amounts(kp_table *table, const kp_copy *copy) {
  kp_table_figure(table, kp_figure_count(copy->calls));
  kp_table_figure(table, kp_figure_bytes(copy->bytes));
  kp_table_figure(table, kp_figure_ns(copy->total_ns));
  kp_figure rate = kp_figure_bytes(copy->bytes / copy->total_ns * 1e9);
  kp_table_figure(table, kp_figure_joined("", rate.text, copy->total_ns > 0 ? "/s" : ""));
}

static void add_amounts(kp_copy *sum, const kp_copy *copy) {
  sum->calls += copy->calls;
  sum->bytes += copy->bytes;
  sum->total_ns = kp_operator_apply(KP_ADD, sum->total_ns, copy->total_ns);
}

static bool in_view(const copy_view *view, const kp_copy *copy) {
  return kp_copy_is_fill(copy) == view->fills;
}

static bool same_route(const kp_copy *a, const kp_copy *b) {
  return a->key.to == b->key.to && (kp_copy_is_fill(a) || a->key.from == b->key.from);
}

// A row for the pair of spaces that `leader` copies between, then rows for the labels.
static void put_route(kp_table *table, const copy_view *view, const kp_copy *leader) {
  kp_copy all = {.total_ns = NAN};
  KP_EACH (const kp_copy, copy, view->profile->copies.rows) {
    if (in_view(view, copy) && same_route(leader, copy)) {
      add_amounts(&all, copy);
    }
  }
  KP_LOCAL_OUT(title, 512);
  kp_out_text(&title, leader->key.to->text);
  if (!view->fills) {
    kp_out_format(&title, " <- %s", leader->key.from->text);
  }
  kp_table_row(table, 0, kp_out_string(&title));
  kp_table_cell(table, "");
  put_amounts(table, &all);

  kp_copy rest = {.total_ns = NAN};
  kp_row_limit limit = kp_table_limit(table, USUAL_COPIES);
  KP_EACH (const kp_copy, copy, view->profile->copies.rows) {
    if (!in_view(view, copy) || !same_route(leader, copy)) {
      continue;
    }
    if (!kp_row_fits(&limit)) {
      add_amounts(&rest, copy);
      continue;
    }
    kp_table_row(table, 1, copy->key.destination->text);
    kp_table_cell(table, copy->key.source->text);
    put_amounts(table, copy);
  }
  if (kp_table_rest_row(table, 1, limit.left_out, "more")) {
    kp_table_cell(table, "");
    put_amounts(table, &rest);
  }
}

static void fill_copies(kp_table *table, const void *context) {
  const copy_view *view = context;
  const kp_copy *routes[16];
  size_t count = 0;
  KP_EACH (const kp_copy, copy, view->profile->copies.rows) {
    size_t i = 0;
    while (i < count && !same_route(routes[i], copy)) {
      i++;
    }
    if (in_view(view, copy) && i == count && count < KP_COUNT(routes)) {
      routes[count++] = copy;
      put_route(table, view, copy);
    }
  }
}

static size_t write_copies(kp_out *out, const kp_profile *profile, bool fills) {
  const kp_column columns[] = {
      {fills ? "Scalar fills" : "Copies", KP_WORDS},
      {"from", fills ? KP_HIDDEN : KP_WORDS},
      {"calls", KP_FIGURES},
      {"bytes", KP_FIGURES},
      {"time", KP_FIGURES},
      {"bandwidth", KP_FIGURES},
      {0},
  };
  return kp_table_print(out, columns, fill_copies, &(copy_view){profile, fills});
}

static void fill_dual_views(kp_table *table, const void *context) {
  const kp_profile *profile = context;
  kp_row_limit limit = kp_table_limit(table, SIZE_MAX);
  KP_EACH (const kp_dual_view, view, profile->dual_views.rows) {
    if (!kp_row_fits(&limit)) {
      continue;
    }
    kp_table_row(table, 0, view->key.label->text);
    for (size_t i = 0; i < KP_DUAL_VIEW_ACTIONS; i++) {
      kp_table_figure(table, kp_figure_count(view->counts[i]));
    }
  }
  kp_table_rest_row(table, 0, limit.left_out, "more");
}

size_t kp_text_transfers(kp_out *out, const kp_profile *profile) {
  static const kp_column dual_view_columns[] = {
      {"DualViews", KP_WORDS},
      {"syncs to device", KP_FIGURES},
      {"syncs to host", KP_FIGURES},
      {"modified on host", KP_FIGURES},
      {"modified on device", KP_FIGURES},
      {0},
  };
  size_t lines = write_copies(out, profile, false);
  lines += write_copies(out, profile, true);
  return lines + kp_table_print(out, dual_view_columns, fill_dual_views, profile);
}
