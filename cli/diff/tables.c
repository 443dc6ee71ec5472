#include "cli/diff/tables.h"

#include "cli/diff/gate.h"

enum {
  OLD,
  NEW
};

static const double NOTABLE_CHANGE = 0.05; // Smaller ones get no colour.

static const kp_row *side_of(const kp_pair *pair, size_t side) {
  return side == OLD ? pair->older : pair->newer;
}

static double change_ns(const kp_pair *pair) {
  return fmax(kp_compared_ns(pair->newer), 0) - fmax(kp_compared_ns(pair->older), 0);
}

static kp_sort_value by_change(const void *pair, size_t unused) {
  (void)unused;
  return (kp_sort_value){.figure = fabs(change_ns(pair))};
}

static kp_sort_value by_time(const void *pair, size_t side) {
  return (kp_sort_value){.figure = kp_compared_ns(side_of(pair, side))};
}

// This side's time over the other's.
static kp_sort_value by_ratio(const void *pair, size_t side) {
  return (kp_sort_value){.figure = kp_compared_ns(side_of(pair, side)) /
                                   kp_compared_ns(side_of(pair, NEW - side))};
}

static kp_sort_value by_metric(const void *pair, size_t metric) {
  return kp_by_metric(((const kp_pair *)pair)->latest, metric);
}

const kp_sort_key kp_pair_sort_keys[] = {
    {"change", by_change, 0},      {"old", by_time, OLD},
    {"new", by_time, NEW},         {"total", by_time, NEW},
    {"speed-up", by_ratio, OLD},   {"speedup", by_ratio, OLD},
    {"slowdown", by_ratio, NEW},   {"name", kp_by_name_at, offsetof(kp_pair, name)},
    {NULL, by_metric, KP_TO_DIFF},
};

kp_figure kp_diff_percent(double older, double newer) {
  if (!(older > 0) || isnan(newer)) {
    return (kp_figure){""};
  }
  return kp_figure_joined(newer > older ? "+" : "", kp_figure_percent(newer - older, older).text,
                          "%");
}

static void put_percent(kp_table *table, kp_showing showing, double older, double newer) {
  kp_emphasis emphasis = newer < older * (1 - NOTABLE_CHANGE) ? KP_GREEN : KP_PLAIN;
  emphasis = newer > older * (1 + NOTABLE_CHANGE) ? KP_RED : emphasis;
  kp_table_cell(table, (kp_column){"%", showing, false}, emphasis,
                kp_diff_percent(older, newer).text);
}

static void put_speed_up(kp_table *table, double old_ns, double new_ns) {
  kp_figure factor = kp_figure_joined("", kp_figure_fixed(old_ns / new_ns, 2).text, "x");
  kp_table_figure(table, "speed-up", KP_SHOWN, kp_figure_if(old_ns > 0 && new_ns > 0, factor));
}

typedef struct {
  double value;
  bool estimated;
} amount;

static void put_amounts(kp_table *table, const char *title, kp_figure (*figure)(double),
                        amount older, amount newer) {
  kp_table_row(table, 0, title);
  kp_table_figure(table, "old", KP_SHOWN, kp_figure_about(figure(older.value), older.estimated));
  kp_table_figure(table, "new", KP_SHOWN, kp_figure_about(figure(newer.value), newer.estimated));
  kp_table_figure(table, "change", KP_SPARE,
                  kp_figure_about(kp_figure_change(figure, newer.value - older.value),
                                  older.estimated || newer.estimated));
  put_percent(table, KP_SHOWN, older.value, newer.value);
  if (figure == kp_figure_ns) {
    put_speed_up(table, older.value, newer.value);
  }
}

static double allocations_of(const kp_profile *profile) {
  double count = 0;
  KP_EACH (const kp_space, space, profile->spaces.rows) {
    count += space->count;
  }
  return count;
}

static double copied_bytes_of(const kp_profile *profile) {
  double bytes = 0;
  KP_EACH (const kp_copy, copy, profile->copies.rows) {
    bytes += kp_copy_is_fill(copy) ? 0 : copy->bytes;
  }
  return bytes;
}

static amount kernel_time_of(const kp_profile *profile) {
  return (amount){kp_gate_kernel_ns(profile), kp_text_has_estimates(profile->rows.kernels)};
}

static void put_exact(kp_table *table, const char *title, kp_figure (*figure)(double), double older,
                      double newer) {
  put_amounts(table, title, figure, (amount){older, false}, (amount){newer, false});
}

static double most_mpi_ns(const kp_profile *profile) {
  double most_ns = NAN;
  KP_EACH (const kp_rank, rank, profile->ranks.rows) {
    most_ns = fmax(most_ns, rank->mpi_ns);
  }
  return most_ns;
}

static void put_totals(kp_table *table, const kp_profile *was, const kp_profile *is) {
  put_exact(table, "wall time", kp_figure_ns, was->run.wall_ns, is->run.wall_ns);
  put_amounts(table, "time in kernels", kp_figure_ns, kernel_time_of(was), kernel_time_of(is));
  if (!isnan(was->run.mpi_ns) || !isnan(is->run.mpi_ns)) {
    put_exact(table, "time in MPI", kp_figure_ns, most_mpi_ns(was), most_mpi_ns(is));
  }
  put_exact(table, "launches", kp_figure_count, kp_text_launches(was), kp_text_launches(is));
  put_exact(table, "peak memory", kp_figure_bytes, was->run.peak_bytes, is->run.peak_bytes);
  put_exact(table, "peak RSS", kp_figure_bytes, was->run.peak_rss_bytes, is->run.peak_rss_bytes);
  put_exact(table, "allocations", kp_figure_count, allocations_of(was), allocations_of(is));
  put_exact(table, "copied", kp_figure_bytes, copied_bytes_of(was), copied_bytes_of(is));
}

static const char *remark_on(const kp_pair *pair) {
  if (!pair->older || !pair->newer) {
    return pair->older ? "gone" : "new";
  }
  return kp_pair_is_renamed(pair) ? "renamed" : "";
}

static void put_times(kp_table *table, const kp_pair *pair) {
  bool estimated = (pair->older && kp_metrics_are_estimated(pair->older->metrics)) ||
                   (pair->newer && kp_metrics_are_estimated(pair->newer->metrics));
  kp_table_figure(table, "old", KP_SHOWN, kp_diff_time(pair->older));
  kp_table_figure(table, "new", KP_SHOWN, kp_diff_time(pair->newer));
  kp_table_figure(table, "change", KP_SPARE,
                  kp_figure_about(kp_figure_change(kp_figure_ns, change_ns(pair)), estimated));
  put_percent(table, KP_SPARE, kp_compared_ns(pair->older), kp_compared_ns(pair->newer));
  put_speed_up(table, kp_compared_ns(pair->older), kp_compared_ns(pair->newer));
}

// Of each metric's two columns. Empty if it has none.
typedef struct {
  kp_figure of[KP_SPREAD][2];
} metric_titles;

static metric_titles titles_for(const kp_comparison *both) {
  metric_titles titles = {0};
  for (kp_metric i = 0; i < KP_SPREAD; i++) {
    if (kp_rows_show_metric(&both->older->rows, i, KP_TO_DIFF) ||
        kp_rows_show_metric(&both->newer->rows, i, KP_TO_DIFF)) {
      titles.of[i][OLD] = kp_figure_joined("old ", kp_metrics[i].title, "");
      titles.of[i][NEW] = kp_figure_joined("new ", kp_metrics[i].title, "");
    }
  }
  return titles;
}

static void put_metrics(kp_table *table, const metric_titles *titles, const kp_pair *pair) {
  for (kp_metric i = 0; i < KP_SPREAD; i++) {
    for (size_t side = OLD; side <= NEW && *titles->of[i][side].text; side++) {
      const kp_row *row = side_of(pair, side);
      kp_table_figure(table, titles->of[i][side].text, KP_SPARE,
                      row ? kp_text_metric(row->metrics, i) : (kp_figure){"-"});
    }
  }
}

static void write_pairs(kp_out *out, const kp_comparison *both, const char *title,
                        kp_sequence pairs) {
  bool has_remarks = false;
  bool namesakes = false;
  bool has_paths = false;
  KP_EACH (const kp_pair, pair, pairs) {
    has_remarks |= *remark_on(pair) != '\0';
    has_paths |= pair->latest->path != NULL;
    namesakes |= pair->name->seen && pair->latest->kind != KP_MPI;
    pair->name->seen = true;
  }
  KP_EACH (const kp_pair, pair, pairs) {
    pair->name->seen = false;
  }
  metric_titles titles = titles_for(both);
  for (kp_table *table = KP_TABLE(out, title); kp_table_next_pass(table);) {
    kp_row_limit limit = kp_table_limit(table, SIZE_MAX);
    KP_EACH (const kp_pair, pair, pairs) {
      if (kp_row_fits(&limit)) {
        kp_table_row(table, 0, pair->name->brief);
        kp_text_put_kind_and_device(table, namesakes, pair->latest);
        kp_text_put_path(table, has_paths, pair->latest->path);
        put_times(table, pair);
        put_metrics(table, &titles, pair);
        kp_table_words(table, "note", kp_shown_if(has_remarks), remark_on(pair));
      }
    }
    kp_table_rest_row(table, 0, limit.left_out, "more");
  }
}

static void write_renamed(kp_out *out, kp_sequence pairs) {
  for (kp_table *table = KP_TABLE(out, "Renamed"); kp_table_next_pass(table);) {
    KP_EACH (const kp_pair, pair, pairs) {
      if (kp_pair_is_renamed(pair)) {
        KP_LOCAL_OUT(values, 256);
        kp_pair_describe_renaming(&values, pair);
        kp_table_row(table, 0, pair->name->brief);
        kp_table_words(table, "template values, old -> new", KP_SHOWN, kp_out_string(&values));
      }
    }
  }
}

// A space's peak, or the bytes copied from one space to another.
typedef struct {
  kp_entry entry;
  struct {
    const kp_name *space, *from;
  } key;
  double bytes[2];
} volume;

static void add_volume(kp_list *volumes, kp_profile *home, const kp_name *space,
                       const kp_name *from, size_t side, double bytes) {
  volume *sum = KP_LIST_ROW(volume, volumes, home->arena, kp_profile_import_name(home, space),
                            kp_profile_import_name(home, from));
  if (sum) {
    sum->bytes[side] += bytes;
  }
}

static void write_volume_table(kp_out *out, const char *heading, kp_sequence volumes) {
  for (kp_table *table = KP_TABLE(out, heading); kp_table_next_pass(table);) {
    KP_EACH (const volume, sum, volumes) {
      KP_LOCAL_OUT(title, 256);
      kp_out_text(&title, sum->key.space->text);
      if (sum->key.from) {
        kp_out_format(&title, " <- %s", sum->key.from->text);
      }
      put_exact(table, kp_out_string(&title), kp_figure_bytes, sum->bytes[OLD], sum->bytes[NEW]);
    }
  }
}

static void write_volumes(kp_out *out, const kp_comparison *both) {
  kp_list peaks = {0};
  kp_list routes = {0};
  for (size_t side = OLD; side <= NEW; side++) {
    const kp_profile *profile = side == OLD ? both->older : both->newer;
    KP_EACH (const kp_space, space, profile->spaces.rows) {
      add_volume(&peaks, both->newer, space->key.name, NULL, side, space->peak_bytes);
    }
    KP_EACH (const kp_copy, copy, profile->copies.rows) {
      if (!kp_copy_is_fill(copy)) {
        add_volume(&routes, both->newer, copy->key.to, copy->key.from, side, copy->bytes);
      }
    }
  }
  write_volume_table(out, "Peak memory", peaks.rows);
  write_volume_table(out, "Copied bytes", routes.rows);
}

void kp_diff_write_tables(kp_out *out, const kp_comparison *both) {
  for (kp_table *table = KP_TABLE(out, "Totals"); kp_table_next_pass(table);) {
    put_totals(table, both->older, both->newer);
  }
  write_pairs(out, both, "Kernels", both->kernels);
  write_renamed(out, both->kernels);
  write_pairs(out, both, "MPI", both->mpi);
  write_pairs(out, both, "Regions", both->regions);
  write_volumes(out, both);
}
