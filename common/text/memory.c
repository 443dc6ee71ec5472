// The memory tables of the summary.
#include "common/naming/signature.h"
#include "common/text/parts.h"

enum {
  MOST_HOLDERS = 10,
  MOST_ROWS = 25,
  MOST_PATH_NAMES = 3,
};

static void fill_spaces(kp_table *table, const void *context) {
  const kp_profile *profile = context;
  KP_EACH (const kp_space, space, profile->spaces.rows) {
    kp_table_row(table, 0, space->key.name->text);
    kp_table_figure(table, kp_figure_bytes(space->peak_bytes));
    kp_table_figure(table, kp_figure_count(space->count));
    kp_table_figure(table, kp_figure_bytes(space->total_bytes));
    kp_table_figure(table, kp_figure_bytes(space->largest_bytes));
    kp_table_figure(table, kp_figure_bytes(space->smallest_bytes));
    kp_table_figure(table, kp_figure_count(space->count - space->live_objects));
    kp_table_figure(table, kp_figure_bytes(space->total_bytes - space->live_bytes));
    kp_table_figure(table, kp_figure_count(space->live_objects));
    kp_table_figure(table, kp_figure_bytes(space->live_bytes));
  }
}

static void write_peaks(kp_out *out, const kp_run *run) {
  kp_sentence(
      out, 2, "Peak of the host-side spaces together: %s. Peak RSS of the whole process: %s.",
      kp_figure_bytes(run->host_peak_bytes).text, kp_figure_bytes(run->peak_rss_bytes).text);
}

typedef struct {
  const kp_profile *profile;
  const kp_space *space; // For the holders of its peak; NULL for what is live.
  bool internal;         // For what is live: Kokkos's own, or the program's.
} site_view;

static kp_sequence sites_of(const site_view *view) {
  return view->space ? view->profile->holders.rows : view->profile->live.rows;
}

static bool in_view(const site_view *view, const kp_site *site) {
  return view->space ? site->key.space == view->space->key.name : site->internal == view->internal;
}

// The innermost regions say the most, so a long path loses its start.
static void put_path(kp_table *table, const kp_path *path) {
  size_t length = kp_path_length(path);
  size_t first = length - KP_MIN(length, MOST_PATH_NAMES);
  KP_LOCAL_OUT(text, 512);
  kp_out_text(&text, first ? "... > " : "");
  for (size_t i = first; i < length; i++) {
    kp_out_format(&text, "%s%s", i > first ? " > " : "", path->names[i]->brief);
  }
  kp_table_cell(table, kp_out_string(&text));
}

static void put_source(kp_table *table, const kp_site *site) {
  KP_LOCAL_OUT(text, 512);
  if (site->key.file) {
    const char *slash = strrchr(site->key.file->text, '/');
    kp_out_format(&text, "%s:%zu ", slash ? slash + 1 : site->key.file->text, site->key.line);
  }
  kp_signature_write_brief(&text, site->key.function ? site->key.function->text : "");
  kp_table_cell(table, kp_out_string(&text));
}

static void put_amounts(kp_table *table, const site_view *view, double objects, double bytes,
                        double base_bytes) {
  kp_table_figure(table, kp_figure_count(objects));
  kp_table_figure(table, kp_figure_bytes(bytes));
  if (view->space) {
    kp_table_share(table, bytes, view->space->peak_bytes, false);
  } else {
    kp_table_figure(table, kp_figure_bytes(base_bytes));
  }
}

static void fill_sites(kp_table *table, const void *context) {
  const site_view *view = context;
  kp_row_limit limit = kp_table_limit(table, view->space ? MOST_HOLDERS : MOST_ROWS);
  kp_site rest = {0};
  double rest_base_bytes = 0;
  KP_EACH (const kp_site, site, sites_of(view)) {
    if (!in_view(view, site)) {
      continue;
    }
    if (!kp_row_fits(&limit)) {
      rest.objects += site->objects;
      rest.bytes += site->bytes;
      rest_base_bytes += kp_site_base_bytes(site);
      continue;
    }
    kp_table_row(table, 0, site->key.label->text);
    kp_table_cell(table, site->key.space->text);
    put_amounts(table, view, site->objects, site->bytes, kp_site_base_bytes(site));
    kp_table_figure(table, kp_text_which_ranks(site->ranks, site->first_rank));
    put_path(table, site->key.path);
    put_source(table, site);
  }
  if (kp_table_rest_row(table, 0, limit.left_out, "other")) {
    kp_table_cell(table, "");
    put_amounts(table, view, rest.objects, rest.bytes, rest_base_bytes);
  }
}

static void write_sites(kp_out *out, const char *title, site_view view) {
  bool paths = false;
  bool sources = false;
  KP_EACH (const kp_site, site, sites_of(&view)) {
    paths |= in_view(&view, site) && site->key.path;
    sources |= in_view(&view, site) && site->key.function;
  }
  const kp_column columns[] = {
      {title, KP_WORDS},
      {"space", view.space ? KP_HIDDEN : KP_WORDS},
      {"count", KP_FIGURES},
      {"bytes", KP_FIGURES},
      {view.space ? "%peak" : "base (estimate)", view.space ? KP_FIGURES : KP_SPARE_FIGURES},
      {"on rank", !view.space && kp_text_has_ranks(view.profile) ? KP_WORDS : KP_HIDDEN},
      {"region", paths ? KP_WORDS : KP_HIDDEN},
      {"allocated at", sources ? KP_WORDS : KP_HIDDEN},
      {0},
  };
  kp_table_print(out, columns, fill_sites, &view);
}

static void fill_churn(kp_table *table, const void *context) {
  const kp_profile *profile = context;
  kp_row_limit limit = kp_table_limit(table, MOST_HOLDERS);
  KP_EACH (const kp_churn, churn, profile->churn.rows) {
    if (kp_row_fits(&limit)) {
      kp_table_row(table, 0, churn->key.label->text);
      kp_table_cell(table, churn->key.space->text);
      kp_table_figure(table, kp_figure_count(churn->count));
      kp_table_figure(table, kp_figure_bytes(churn->bytes / churn->count));
      kp_table_figure(table, kp_figure_bytes(churn->bytes));
      kp_table_cell(table, kp_text_churn_period(churn));
    }
  }
  kp_table_rest_row(table, 0, limit.left_out, "more in the profile");
}

const char *kp_text_churn_period(const kp_churn *churn) {
  if (!churn->ongoing) {
    return "during set-up only";
  }
  return churn->late ? "late in the run" : "all through the run";
}

static void fill_growers(kp_table *table, const void *context) {
  const kp_list *labels = context;
  kp_row_limit limit = kp_table_limit(table, MOST_HOLDERS);
  KP_EACH (const kp_grower, grower, labels->rows) {
    if (kp_row_fits(&limit)) {
      kp_table_row(table, 0, grower->key.label->text);
      kp_table_cell(table, grower->key.space->text);
      kp_table_figure(table, kp_figure_bytes(grower->from_bytes));
      kp_table_figure(table, kp_figure_bytes(grower->to_bytes));
    }
  }
  kp_table_rest_row(table, 0, limit.left_out, "more in the profile");
}

void kp_text_memory(kp_out *out, const kp_profile *profile) {
  static const kp_column space_columns[] = {
      {"Memory", KP_WORDS},
      {"peak", KP_FIGURES},
      {"allocations", KP_FIGURES},
      {"total", KP_FIGURES},
      {"largest", KP_SPARE_FIGURES},
      {"smallest", KP_SPARE_FIGURES},
      {"freed", KP_SPARE_FIGURES},
      {"bytes", KP_SPARE_FIGURES},
      {"live", KP_FIGURES},
      {"bytes", KP_FIGURES},
      {0},
  };
  static const kp_column churn_columns[] = {
      {"Churn", KP_WORDS},
      {"space", KP_WORDS},
      {"allocations", KP_FIGURES},
      {"mean", KP_FIGURES},
      {"total", KP_FIGURES},
      {"when", KP_WORDS},
      {0},
  };
  static const kp_column grower_columns[] = {
      {"Labels that grew", KP_WORDS},
      {"space", KP_WORDS},
      {"from", KP_FIGURES},
      {"to", KP_FIGURES},
      {0},
  };
  if (kp_table_print(out, space_columns, fill_spaces, profile)) {
    write_peaks(out, &profile->run);
  }
  if (kp_text_has_ranks(profile) && profile->spaces.rows.first) {
    kp_sentence(out, 2, "Peaks are those of the highest rank, and the rest are sums over ranks.");
    kp_text_peak_spreads(out, profile);
  }
  KP_EACH (const kp_space, space, profile->spaces.rows) {
    KP_LOCAL_OUT(title, 128);
    kp_out_format(&title, "Held at the %s peak", space->key.name->text);
    if (kp_text_has_ranks(profile)) {
      kp_out_format(&title, " of rank %s",
                    kp_figure_fixed(space->peaks[KP_SPREAD_MAX_RANK], 0).text);
    }
    write_sites(out, kp_out_string(&title), (site_view){profile, space, false});
  }
  write_sites(out, profile->run.status == KP_STATUS_FINALIZED ? "Leaks" : "Still live",
              (site_view){profile, NULL, false});
  kp_table_print(out, grower_columns, fill_growers, &profile->growth.labels);
  kp_table_print(out, churn_columns, fill_churn, profile);
}

static void fill_regions(kp_table *table, const void *context) {
  const kp_profile *profile = context;
  kp_row_limit limit = kp_table_limit(table, SIZE_MAX);
  KP_EACH (const kp_row, row, profile->rows.regions) {
    if (row->metrics[KP_ALLOCATIONS] > 0 && kp_row_fits(&limit)) {
      kp_table_row(table, 0, row->name->brief);
      kp_text_put_metric(table, row->metrics, KP_ALLOCATIONS);
      kp_text_put_metric(table, row->metrics, KP_ALLOCATED_BYTES);
      kp_text_put_metric(table, row->metrics, KP_PEAK_BYTES);
    }
  }
  kp_table_rest_row(table, 0, limit.left_out, "more");
}

void kp_text_memory_details(kp_out *out, const kp_profile *profile) {
  static const kp_column columns[] = {
      {"Memory by region", KP_WORDS},
      {"allocations", KP_FIGURES},
      {"bytes", KP_FIGURES},
      {"peak", KP_FIGURES},
      {0},
  };
  kp_table_print(out, columns, fill_regions, profile);
  write_sites(out, "Kokkos's own buffers", (site_view){profile, NULL, true});
}
