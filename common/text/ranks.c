// What the summary of several ranks adds: how time and memory are spread over them.
#include "common/text/parts.h"

enum {
  MOST_SHARES = 7, // Of more ranks, only the busiest and the idlest are named.
  SHARES_AT_EACH_END = 3,
};

static double share_of(const kp_rank *rank) {
  return fmax(rank->kernel_ns, 0) / fmax(rank->key.wall_ns, 1);
}

// Keeps the `room` ranks with the highest shares, or with `sign` -1 the lowest, in that order.
static size_t pick_extremes(const kp_profile *profile, double sign, const kp_rank **picked,
                            size_t room) {
  size_t count = 0;
  KP_EACH (const kp_rank, rank, profile->ranks.rows) {
    size_t at = count;
    count += count < room;
    for (; at && kp_outranks(sign * share_of(rank), sign * rank->key.rank,
                             sign * share_of(picked[at - 1]), sign * picked[at - 1]->key.rank);
         at--) {
      if (at < room) {
        picked[at] = picked[at - 1];
      }
    }
    if (at < room) {
      picked[at] = rank;
    }
  }
  return count;
}

static void put_share(kp_out *out, const kp_rank *rank) {
  kp_out_format(out, "%srank %s %s%%", out->used ? ", " : "",
                kp_figure_fixed(rank->key.rank, 0).text,
                kp_figure_fixed(100 * share_of(rank), 0).text);
}

void kp_text_rank_shares(kp_out *out, const kp_profile *profile) {
  bool all = kp_profile_rank_count(profile) <= MOST_SHARES;
  const kp_rank *picked[MOST_SHARES];
  KP_LOCAL_OUT(text, 512);
  size_t count = pick_extremes(profile, 1, picked, all ? MOST_SHARES : SHARES_AT_EACH_END);
  for (size_t i = 0; i < count; i++) {
    put_share(&text, picked[i]);
  }
  if (!all) {
    kp_out_text(&text, ", ...");
    for (count = pick_extremes(profile, -1, picked, SHARES_AT_EACH_END); count; count--) {
      put_share(&text, picked[count - 1]);
    }
  }
  bool estimated = kp_text_has_estimates(profile->rows.kernels);
  kp_paragraph(out, estimated ? "In kernels, about: " : "In kernels: ", 12, kp_out_string(&text));
}

static void put_spread(kp_table *table, const double *spread, kp_figure (*figure)(double),
                       bool estimated) {
  double mean = kp_spread_mean(spread);
  kp_table_figure(table, kp_figure_count(spread[KP_SPREAD_RANKS]));
  kp_table_figure(table, kp_figure_about(figure(spread[KP_SPREAD_MAX]), estimated));
  kp_table_figure(table, kp_figure_fixed(spread[KP_SPREAD_MAX_RANK], 0));
  kp_table_figure(table, kp_figure_about(figure(mean), estimated));
  kp_table_figure(table, kp_figure_about(figure(spread[KP_SPREAD_MIN]), estimated));
  kp_table_figure(table, figure(kp_spread_stddev(spread)));
  kp_table_figure(table, kp_figure_fixed(kp_spread_stddev(spread) / mean, 2));
  kp_table_figure(table, kp_figure_fixed(spread[KP_SPREAD_MAX] / mean, 2));
}

static size_t print_spreads(kp_out *out, const char *title, bool with_kind, kp_sequence timed_rows,
                            void (*fill)(kp_table *, const void *), const void *context) {
  const kp_column columns[] = {
      {title, KP_WORDS},
      {"kind", with_kind ? KP_WORDS : KP_HIDDEN},
      {"ranks", KP_SPARE_FIGURES},
      {"max", KP_FIGURES},
      {"on rank", KP_FIGURES},
      {"mean", KP_FIGURES},
      {"min", KP_SPARE_FIGURES},
      {"stddev", KP_SPARE_FIGURES},
      {"cv", KP_SPARE_FIGURES},
      {"max/mean", KP_FIGURES},
      {"sum", KP_SPARE_FIGURES},
      kp_text_margin_column(timed_rows),
      {0},
  };
  return kp_table_print(out, columns, fill, context);
}

typedef struct {
  kp_sequence rows;
  size_t most;
} row_view;

static void fill_rows(kp_table *table, const void *context) {
  const row_view *view = context;
  kp_row_limit limit = {view->most, 0};
  KP_EACH (const kp_row, row, view->rows) {
    if (kp_row_fits(&limit)) {
      KP_LOCAL_OUT(kind, 64);
      kp_out_format(&kind, "%s %s", kp_kind_name(row->kind), row->device ? row->device->text : "");
      kp_table_row(table, 0, row->name->brief);
      kp_table_cell(table, kp_out_string(&kind));
      put_spread(table, row->metrics + KP_SPREAD, kp_figure_ns,
                 kp_metrics_are_estimated(row->metrics));
      kp_text_put_total(table, row->metrics);
    }
  }
  kp_table_rest_row(table, 0, limit.left_out,
                    kp_table_limit(table, 0).room ? "more" : "more below");
}

// The kind and the device are worth their room only where they alone tell two rows apart.
static bool has_namesakes(const row_view *view) {
  bool found = false;
  size_t count = 0;
  KP_EACH (const kp_row, row, view->rows) {
    found |= count++ < view->most && row->name->seen;
    row->name->seen = true;
  }
  KP_EACH (const kp_row, row, view->rows) {
    row->name->seen = false;
  }
  return found;
}

size_t kp_text_row_spreads(kp_out *out, const char *title, kp_sequence rows, size_t most) {
  row_view view = {rows, most};
  return print_spreads(out, title, has_namesakes(&view), rows, fill_rows, &view);
}

static void fill_peaks(kp_table *table, const void *context) {
  const kp_profile *profile = context;
  KP_EACH (const kp_space, space, profile->spaces.rows) {
    kp_table_row(table, 0, space->key.name->text);
    kp_table_cell(table, "");
    put_spread(table, space->peaks, kp_figure_bytes, false);
    kp_table_figure(table, kp_figure_bytes(space->peaks[KP_SPREAD_SUM]));
  }
}

void kp_text_peak_spreads(kp_out *out, const kp_profile *profile) {
  print_spreads(out, "Peaks over ranks", false, (kp_sequence){0}, fill_peaks, profile);
}

typedef struct {
  const kp_profile *profile;
  size_t most;
} rank_view;

static void fill_ranks(kp_table *table, const void *context) {
  const rank_view *view = context;
  bool estimated = kp_text_has_estimates(view->profile->rows.kernels);
  kp_row_limit limit = {view->most, 0};
  KP_EACH (const kp_rank, rank, view->profile->ranks.rows) {
    if (!kp_row_fits(&limit)) {
      continue;
    }
    kp_table_row(table, 0, kp_figure_fixed(rank->key.rank, 0).text);
    kp_table_cell(table, rank->key.host ? rank->key.host->text : "");
    kp_table_cell(table, rank->devices ? rank->devices->text : "");
    kp_table_figure(table, kp_figure_fixed(rank->key.pid, 0));
    kp_table_figure(table, kp_figure_ns(rank->key.wall_ns));
    kp_table_figure(table, kp_figure_about(kp_figure_ns(rank->kernel_ns), estimated));
    kp_table_share(table, rank->kernel_ns, rank->key.wall_ns, estimated);
    kp_table_figure(table, kp_figure_bytes(rank->peak_bytes));
    const char *status = kp_status_name(rank->status);
    kp_figure with_signal = kp_figure_joined(status, " ", kp_figure_fixed(rank->signal, 0).text);
    kp_table_cell(table, rank->signal > 0 ? with_signal.text : status);
  }
  kp_table_rest_row(table, 0, limit.left_out, "more in the profile");
}

void kp_text_ranks(kp_out *out, const kp_profile *profile, size_t most) {
  bool has_devices = false;
  KP_EACH (const kp_rank, rank, profile->ranks.rows) {
    has_devices |= rank->devices && *rank->devices->text;
  }
  const kp_column columns[] = {
      {"Ranks", KP_WORDS},
      {"host", KP_WORDS},
      {"device", has_devices ? KP_WORDS : KP_HIDDEN},
      {"pid", KP_SPARE_FIGURES},
      {"wall", KP_FIGURES},
      {"kernels", KP_FIGURES},
      {"%wall", KP_FIGURES},
      {"peak", KP_FIGURES},
      {"status", KP_WORDS},
      {0},
  };
  kp_table_print(out, columns, fill_ranks, &(rank_view){profile, most});
}

kp_figure kp_text_which_ranks(double ranks, double first_rank) {
  kp_figure others = kp_figure_joined(" and ", kp_figure_count(ranks - 1).text, " more");
  return kp_figure_joined(kp_figure_fixed(first_rank, 0).text, ranks > 1 ? others.text : "", "");
}
