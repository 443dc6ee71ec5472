// One table of the profile as CSV, with the profile's own keys as its header.
#include "cli/export/export.h"
#include "common/base/escape.h"
#include "common/model/layout.h"
#include "common/text/parts.h"

const char *const kp_csv_tables[] = {"kernels", "regions",  "sections", "fences", "tree",
                                     "gaps",    "copies",   "spaces",   "live",   "ranks",
                                     "mpi",     "hotspots", NULL};

// From this one on, columns go last, so that the released ones keep their places.
#define FIRST_ADDED_METRIC KP_BUSY_NS

// Each table is described once: for the header, a cell gives its key in place of its value.
typedef struct {
  kp_out *out;
  bool to_terminal, merged;
  bool has_estimates; // Of any kernel, and so in the ranks' kernel_ns.
  bool of_mpi;
  bool in_header, in_line;
  bool shows[KP_SPREAD]; // For each metric.
} writer;

// Whether the value is wanted.
static bool begin_cell(writer *w, const char *prefix, const char *key) {
  kp_out_text(w->out, w->in_line ? "," : "");
  w->in_line = true;
  if (w->in_header) {
    kp_out_format(w->out, "%s%s", prefix, key);
  }
  return !w->in_header;
}

static void end_line(writer *w) {
  kp_out_char(w->out, '\n');
  w->in_header = w->in_line = false;
}

static void put_number(writer *w, const char *prefix, const char *key, double value) {
  if (begin_cell(w, prefix, key) && isfinite(value)) {
    kp_json_number(&(kp_json){.out = w->out}, NULL, value);
  }
}

static void put_flag(writer *w, const char *key, bool value) {
  if (begin_cell(w, "", key)) {
    kp_out_text(w->out, value ? "true" : "false");
  }
}

static void put_doubling_quotes(writer *w, const char *text) {
  while (*text) {
    size_t plain = strcspn(text, "\"");
    if (w->to_terminal) {
      kp_escape(w->out, text, plain);
    } else {
      kp_out_bytes(w->out, text, plain);
    }
    text += plain;
    if (*text) {
      kp_out_text(w->out, "\"\"");
      text++;
    }
  }
}

// A spreadsheet takes these for formulas even in quotes, and some skip spaces to find them.
static bool looks_like_formula(const char *text) {
  char first = text[strspn(text, " ")];
  return first && strchr("=+-@\t\r", first);
}

// Semicolons and tabs are quoted too, since some spreadsheets split at them.
static void put_text(writer *w, const char *key, const char *text) {
  if (begin_cell(w, "", key) && text) {
    const char *quote = strpbrk(text, "\",;\t\r\n") ? "\"" : "";
    kp_out_format(w->out, "%s%s", quote, looks_like_formula(text) ? "'" : "");
    put_doubling_quotes(w, text);
    kp_out_text(w->out, quote);
  }
}

static void put_path(writer *w, const char *key, const kp_path *path) {
  if (!begin_cell(w, "", key) || !path) {
    return;
  }
  kp_out_text(w->out, looks_like_formula(path->names[0]->text) ? "\"'" : "\"");
  for (size_t i = 0; i < path->length; i++) {
    kp_out_text(w->out, i ? " > " : "");
    put_doubling_quotes(w, path->names[i]->text);
  }
  kp_out_char(w->out, '"');
}

static void put_spread(writer *w, const double *spread, const char *const *keys) {
  for (kp_spread_field i = 0; i < KP_SPREAD_COUNT; i++) {
    put_number(w, "ranks_", keys[i], kp_spread_value(spread, i));
  }
}

static void put_metrics(writer *w, const double *metrics, kp_metric first, kp_metric end) {
  for (kp_metric i = first; i < end; i++) {
    if (i == KP_ESTIMATED_CALLS && !w->of_mpi) {
      put_flag(w, "estimated", kp_metrics_are_estimated(metrics));
    }
    if (w->shows[i]) {
      put_number(w, i < KP_USAGE ? "" : "usage_", kp_metrics[i].key, kp_metrics_value(metrics, i));
    }
  }
}

static void put_row(writer *w, const kp_row *row, bool in_tree) {
  const double *metrics = row->metrics;
  if (in_tree) {
    put_number(w, "", "id", row->id);
    put_number(w, "", "parent", row->depth > 1 ? (double)row->parent->id : NAN);
    put_number(w, "", "depth", row->depth);
  }
  put_text(w, "name", kp_name_text(row->name));
  if (w->of_mpi) {
    put_path(w, "path", row->path);
  } else {
    put_text(w, "kind", kp_kind_name(row->kind));
    put_text(w, "device", kp_name_text(row->device));
  }
  put_metrics(w, metrics, KP_CALLS, FIRST_ADDED_METRIC);
  put_metrics(w, metrics, KP_USAGE, KP_SPREAD);
  if (w->merged) {
    put_spread(w, metrics + KP_SPREAD, kp_spread_keys_ns);
  }
  put_metrics(w, metrics, FIRST_ADDED_METRIC, KP_USAGE);
  end_line(w);
}

static void put_rows(writer *w, kp_sequence rows, bool in_tree) {
  put_row(w, &(kp_row){0}, in_tree);
  for (const kp_row *row = (const kp_row *)rows.first; row;
       row = in_tree ? kp_tree_next(row) : (const kp_row *)row->entry.next) {
    put_row(w, row, in_tree);
  }
}

static void put_field(writer *w, const kp_field *field, const void *record) {
  switch (field->type) {
  case KP_AS_NUMBER:
  case KP_AS_SIGNED:
  case KP_AS_LINE:
    put_number(w, "", field->key, kp_field_number(field, record));
    break;
  case KP_AS_STATUS:
  case KP_AS_TEXT:
  case KP_AS_NAME:
    put_text(w, field->key, kp_field_text(field, record));
    break;
  case KP_AS_FLAG:
    put_flag(w, field->key, KP_FIELD(bool, record, field));
    break;
  case KP_AS_PATH:
    if (field->presence != KP_IF_PRESENT) { // A stack that is yet to be named.
      put_path(w, field->key, KP_FIELD(const kp_path *, record, field));
    }
    break;
  case KP_AS_SPREAD:
  case KP_AS_TIME_SPREAD:
    put_spread(w, &KP_FIELD(double, record, field), kp_field_spread_keys(field));
    break;
  case KP_AS_USAGE: // None of these tables has them.
  case KP_AS_WINDOW:
    break;
  }
}

static void put_record(writer *w, const kp_layout *layout, const void *record) {
  KP_EACH_FIELD (field, layout) {
    if (field->presence != KP_MERGED_ONLY || w->merged) {
      put_field(w, field, record);
    }
    // Where it has always been.
    if (layout == &kp_rank_layout && field->offset == offsetof(kp_rank, devices)) {
      put_flag(w, "estimated", w->has_estimates);
    }
  }
  end_line(w);
}

static void put_records(writer *w, kp_profile *profile, const kp_layout *layout,
                        const kp_list *list) {
  const void *blank = kp_record_blank(profile, layout);
  if (blank) {
    put_record(w, layout, blank);
  }
  for (const kp_entry *entry = list->rows.first; entry; entry = entry->next) {
    put_record(w, layout, entry);
  }
}

void kp_export_csv(kp_out *out, kp_profile *profile, kp_export_options options) {
  const kp_rows *rows = &profile->rows;
  const char *wanted = options.table ? options.table : "kernels";
  writer w = {out,
              options.to_terminal,
              profile->run.merged,
              kp_text_has_estimates(profile->rows.kernels),
              strcmp(wanted, "mpi") == 0,
              .in_header = true};
  for (kp_metric i = 0; i < KP_SPREAD; i++) {
    w.shows[i] = kp_rows_show_metric(rows, i, KP_TO_CSV);
    if (w.of_mpi && i >= KP_ESTIMATED_CALLS) {
      w.shows[i] = i == KP_MESSAGE_BYTES;
    }
    if (i == KP_KERNEL_NS || i == KP_DEVICE_WAIT_NS) {
      w.shows[i] &= strcmp(wanted, "regions") == 0 || strcmp(wanted, "tree") == 0;
    }
  }
  if (strcmp(wanted, "tree") == 0) {
    put_rows(&w, rows->root.children, true);
  }
  for (size_t i = 0; i < KP_FLAT_TABLES; i++) {
    if (strcmp(wanted, kp_flat_table_keys[i]) == 0) {
      put_rows(&w, *kp_rows_table(rows, i), false);
    }
  }
  for (const kp_profile_list *list = kp_profile_lists; list->key; list++) {
    if (strcmp(wanted, list->key) == 0) {
      put_records(&w, profile, list->layout, kp_list_in(profile, list));
    }
  }
}
