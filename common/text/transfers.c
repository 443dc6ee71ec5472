// The summary's tables of data movement: deep copies, scalar fills and DualViews.
#include "common/text/parts.h"

#include <math.h>

enum {
  USUAL_COPIES = 20
};

static void put_amounts(kp_table *table, bool fills, const char *source, const kp_copy *copy) {
  kp_figure rate = kp_figure_bytes(copy->bytes / copy->total_ns * 1e9);
  kp_table_words(table, "from", kp_shown_if(!fills), source);
  kp_table_figure(table, "calls", KP_SHOWN, kp_figure_count(copy->calls));
  kp_table_figure(table, "bytes", KP_SHOWN, kp_figure_bytes(copy->bytes));
  kp_table_figure(table, "time", KP_SHOWN, kp_figure_ns(copy->total_ns));
  kp_table_figure(table, "bandwidth", KP_SHOWN,
                  kp_figure_joined("", rate.text, copy->total_ns > 0 ? "/s" : ""));
}

static void add_amounts(kp_copy *sum, const kp_copy *copy) {
  sum->calls += copy->calls;
  sum->bytes += copy->bytes;
  sum->total_ns = kp_operator_apply(KP_ADD, sum->total_ns, copy->total_ns);
}

static bool same_route(const kp_copy *a, const kp_copy *b) {
  return a->key.to == b->key.to && kp_copy_is_fill(a) == kp_copy_is_fill(b) &&
         (kp_copy_is_fill(a) || a->key.from == b->key.from);
}

// A row for the pair of spaces that `leader` copies between, then rows for the labels.
static void put_route(kp_table *table, kp_sequence copies, const kp_copy *leader) {
  bool fills = kp_copy_is_fill(leader);
  kp_copy all = {.total_ns = NAN};
  KP_EACH (const kp_copy, copy, copies) {
    if (same_route(leader, copy)) {
      add_amounts(&all, copy);
    }
  }
  KP_LOCAL_OUT(title, 512);
  kp_out_text(&title, leader->key.to->text);
  if (!fills) {
    kp_out_format(&title, " <- %s", leader->key.from->text);
  }
  kp_table_row(table, 0, kp_out_string(&title));
  put_amounts(table, fills, "", &all);

  kp_copy rest = {.total_ns = NAN};
  kp_row_limit limit = kp_table_limit(table, USUAL_COPIES);
  KP_EACH (const kp_copy, copy, copies) {
    if (!same_route(leader, copy)) {
      continue;
    }
    if (kp_row_fits(&limit)) {
      kp_table_row(table, 1, copy->key.destination->text);
      put_amounts(table, fills, copy->key.source->text, copy);
    } else {
      add_amounts(&rest, copy);
    }
  }
  if (kp_table_rest_row(table, 1, limit.left_out, "more")) {
    put_amounts(table, fills, "", &rest);
  }
}

static void write_copies(kp_out *out, const char *title, kp_sequence copies, bool fills) {
  for (kp_table *table = KP_TABLE(out, title); kp_table_next_pass(table);) {
    const kp_copy *routes[16];
    size_t count = 0;
    KP_EACH (const kp_copy, copy, copies) {
      size_t i = 0;
      while (i < count && !same_route(routes[i], copy)) {
        i++;
      }
      if (kp_copy_is_fill(copy) == fills && i == count && count < KP_COUNT(routes)) {
        routes[count++] = copy;
        put_route(table, copies, copy);
      }
    }
  }
}

void kp_text_transfers(kp_out *out, const kp_profile *profile) {
  static const char *const actions[KP_DUAL_VIEW_ACTIONS] = {
      "syncs to device", "syncs to host", "modified on host", "modified on device"};
  write_copies(out, "Copies", profile->copies.rows, false);
  write_copies(out, "Scalar fills", profile->copies.rows, true);
  for (kp_table *table = KP_TABLE(out, "DualViews"); kp_table_next_pass(table);) {
    kp_row_limit limit = kp_table_limit(table, SIZE_MAX);
    KP_EACH (const kp_dual_view, view, profile->dual_views.rows) {
      if (kp_row_fits(&limit)) {
        kp_table_row(table, 0, view->key.label->text);
        for (size_t i = 0; i < KP_DUAL_VIEW_ACTIONS; i++) {
          kp_table_figure(table, actions[i], KP_SHOWN, kp_figure_count(view->counts[i]));
        }
      }
    }
    kp_table_rest_row(table, 0, limit.left_out, "more");
  }
}
