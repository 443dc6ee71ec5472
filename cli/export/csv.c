// One table of the profile as CSV, with the profile's own keys as its header.
#include "cli/export/export.h"
#include "common/base/escape.h"
#include "common/model/layout.h"
#include "common/text/parts.h"

const char *const kp_csv_tables[] = {"kernels", "regions", "sections", "fences", "tree", "gaps",
                                     "copies",  "spaces",  "live",     "ranks",  NULL};

// Each table is described once: for the header, a cell gives its key in place of its value.
typedef struct {
  kp_out *out;
  bool to_terminal, merged;
  bool has_estimates; // Of any kernel, and so in the ranks' kernel_ns.
  bool in_header, in_line;
  bool shows[KP_SPREAD]; // For each metric.
} sheet;

// Whether the value is wanted.
static bool begin_cell(sheet *s, const char *prefix, const char *key) {
  kp_out_text(s->out, s->in_line ? "," : "");
  s->in_line = true;
  if (s->in_header) {
    kp_out_format(s->out, "%s%s", prefix, key);
  }
  return !s->in_header;
}

static void end_line(sheet *s) {
  kp_out_char(s->out, '\n');
  s->in_header = s->in_line = false;
}

static void put_number(sheet *s, const char *prefix, const char *key, double value) {
  if (begin_cell(s, prefix, key) && isfinite(value)) {
    kp_json_number(&(kp_json){.out = s->out}, NULL, value);
  }
}

static void put_flag(sheet *s, const char *key, bool value) {
  if (begin_cell(s, "", key)) {
    kp_out_text(s->out, value ? "true" : "false");
  }
}

static void put_doubling_quotes(sheet *s, const char *text) {
  while (*text) {
    size_t plain = strcspn(text, "\"");
    if (s->to_terminal) {
      kp_escape(s->out, text, plain);
    } else {
      kp_out_bytes(s->out, text, plain);
    }
    text += plain;
    if (*text) {
      kp_out_text(s->out, "\"\"");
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
static void put_text(sheet *s, const char *key, const char *text) {
  if (begin_cell(s, "", key) && text) {
    const char *quote = strpbrk(text, "\",;\t\r\n") ? "\"" : "";
    kp_out_format(s->out, "%s%s", quote, looks_like_formula(text) ? "'" : "");
    put_doubling_quotes(s, text);
    kp_out_text(s->out, quote);
  }
}

static void put_path(sheet *s, const char *key, const kp_path *path) {
  if (!begin_cell(s, "", key) || !path) {
    return;
  }
  kp_out_text(s->out, looks_like_formula(path->names[0]->text) ? "\"'" : "\"");
  for (size_t i = 0; i < path->length; i++) {
    kp_out_text(s->out, i ? " > " : "");
    put_doubling_quotes(s, path->names[i]->text);
  }
  kp_out_char(s->out, '"');
}

static void put_spread(sheet *s, const double *spread, const char *const *keys) {
  for (kp_spread_field i = 0; i < KP_SPREAD_COUNT; i++) {
    put_number(s, "ranks_", keys[i], kp_spread_value(spread, i));
  }
}

static void put_row(sheet *s, const kp_row *row, bool in_tree) {
  const double *metrics = row->metrics;
  if (in_tree) {
    put_number(s, "", "id", row->id);
    put_number(s, "", "parent", row->depth > 1 ? (double)row->parent->id : NAN);
    put_number(s, "", "depth", row->depth);
  }
  put_text(s, "name", kp_name_text(row->name));
  put_text(s, "kind", kp_kind_name(row->kind));
  put_text(s, "device", kp_name_text(row->device));
  for (kp_metric i = 0; i < KP_SPREAD; i++) {
    if (i == KP_ESTIMATED_CALLS) {
      put_flag(s, "estimated", kp_metrics_are_estimated(metrics));
    }
    if (s->shows[i]) {
      put_number(s, i < KP_USAGE ? "" : "usage_", kp_metrics[i].key, kp_metrics_value(metrics, i));
    }
  }
  if (s->merged) {
    put_spread(s, metrics + KP_SPREAD, kp_spread_keys_ns);
  }
  end_line(s);
}

static void put_rows(sheet *s, kp_chain rows, bool in_tree) {
  put_row(s, &(kp_row){0}, in_tree);
  for (const kp_row *row = (const kp_row *)rows.first; row;
       row = in_tree ? kp_tree_next(row) : (const kp_row *)row->entry.next) {
    put_row(s, row, in_tree);
  }
}

static void put_field(sheet *s, const kp_field *field, const void *record) {
  switch (field->type) {
  case KP_AS_NUMBER:
  case KP_AS_SIGNED:
  case KP_AS_LINE:
    put_number(s, "", field->key, kp_field_number(field, record));
    break;
  case KP_AS_STATUS:
  case KP_AS_TEXT:
  case KP_AS_NAME:
    put_text(s, field->key, kp_field_text(field, record));
    break;
  case KP_AS_FLAG:
    put_flag(s, field->key, KP_FIELD(bool, record, field));
    break;
  case KP_AS_PATH:
    put_path(s, field->key, KP_FIELD(const kp_path *, record, field));
    break;
  case KP_AS_SPREAD:
    put_spread(s, &KP_FIELD(double, record, field), kp_spread_keys_bytes);
    break;
  case KP_AS_USAGE: // None of these tables has it.
    break;
  }
}

static void put_record(sheet *s, const kp_layout *layout, const void *record) {
  KP_EACH_FIELD (field, layout) {
    if (field->presence != KP_MERGED_ONLY || s->merged) {
      put_field(s, field, record);
    }
  }
  if (layout == &kp_rank_layout) {
    put_flag(s, "estimated", s->has_estimates);
  }
  end_line(s);
}

static void put_records(sheet *s, kp_profile *profile, const kp_layout *layout,
                        const kp_list *list) {
  const void *blank = kp_record_blank(profile, layout);
  if (blank) {
    put_record(s, layout, blank);
  }
  for (const kp_entry *entry = list->rows.first; entry; entry = entry->next) {
    put_record(s, layout, entry);
  }
}

void kp_export_csv(kp_out *out, kp_profile *profile, kp_export_options options) {
  const kp_rows *rows = &profile->rows;
  const char *wanted = options.table ? options.table : "kernels";
  sheet s = {out, options.to_terminal, profile->run.merged,
             kp_text_has_estimates(profile->rows.kernels), .in_header = true};
  for (kp_metric i = 0; i < KP_SPREAD; i++) {
    s.shows[i] = kp_rows_show_metric(rows, i, KP_TO_CSV);
  }
  if (strcmp(wanted, "tree") == 0) {
    put_rows(&s, rows->root.children, true);
  }
  for (size_t i = 0; i < KP_FLAT_TABLES; i++) {
    if (strcmp(wanted, kp_flat_table_keys[i]) == 0) {
      put_rows(&s, *kp_rows_table(rows, i), false);
    }
  }
  for (const kp_profile_list *list = kp_profile_lists; list->key; list++) {
    if (strcmp(wanted, list->key) == 0) {
      put_records(&s, profile, list->layout, kp_list_in(profile, list));
    }
  }
}
