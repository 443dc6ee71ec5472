// One table of the profile as CSV, with the profile's own keys as its header.
#include "cli/export/export.h"
#include "common/base/escape.h"
#include "common/json/members.h"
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

static void put_spread(sheet *s, const double *spread, const kp_spread_keys *keys) {
  put_number(s, "ranks_", "present", spread[KP_SPREAD_RANKS]);
  put_number(s, "ranks_", keys->min, spread[KP_SPREAD_MIN]);
  put_number(s, "ranks_", keys->mean, kp_spread_mean(spread));
  put_number(s, "ranks_", keys->max, spread[KP_SPREAD_MAX]);
  put_number(s, "ranks_", keys->stddev, kp_spread_stddev(spread));
  put_number(s, "ranks_", "min_rank", spread[KP_SPREAD_MIN_RANK]);
  put_number(s, "ranks_", "max_rank", spread[KP_SPREAD_MAX_RANK]);
}

static void put_row(sheet *s, const kp_row *row, bool in_tree) {
  static const kp_metric_key times[] = {
      {"total_ns", KP_TOTAL_NS}, {"self_ns", KP_SELF_NS}, {"mean_ns", KP_MEAN_NS},
      {"min_ns", KP_MIN_NS},     {"max_ns", KP_MAX_NS},   {"stddev_ns", KP_STDDEV_NS},
      {"p50_ns", KP_P50_NS},     {"p99_ns", KP_P99_NS},   {"first_ns", KP_FIRST_NS},
      {"last_ns", KP_LAST_NS},
  };
  const double *metrics = row->metrics;
  if (in_tree) {
    put_number(s, "", "id", row->id);
    put_number(s, "", "parent", row->depth > 1 ? (double)row->parent->id : NAN);
    put_number(s, "", "depth", row->depth);
  }
  put_text(s, "name", kp_name_text(row->name));
  put_text(s, "kind", kp_kind_name(row->kind));
  put_text(s, "device", kp_name_text(row->device));
  put_number(s, "", "calls", metrics[KP_CALLS]);
  for (size_t i = 0; i < KP_COUNT(times); i++) {
    put_number(s, "", times[i].key, kp_metrics_have_time(metrics) ? metrics[times[i].metric] : NAN);
  }
  bool estimated = kp_metrics_are_estimated(metrics);
  put_flag(s, "estimated", estimated);
  put_number(s, "", "margin_ns", estimated ? kp_metrics_margin_ns(metrics) : NAN);
  for (const kp_metric_key *field = kp_allocation_keys; field->key; field++) {
    put_number(s, "", field->key, metrics[field->metric]);
  }
  for (size_t i = 0; i < KP_USAGE_COUNT; i++) {
    put_number(s, "usage_", kp_usage_keys[i], metrics[KP_USAGE + i]);
  }
  if (s->merged) {
    put_spread(s, metrics + KP_SPREAD, &kp_spread_keys_ns);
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
    put_number(s, "", field->key, KP_FIELD(double, record, field));
    break;
  case KP_AS_FLAG:
    put_flag(s, field->key, KP_FIELD(bool, record, field));
    break;
  case KP_AS_LINE: {
    size_t line = KP_FIELD(size_t, record, field);
    put_number(s, "", field->key, line ? (double)line : NAN);
    break;
  }
  case KP_AS_STATUS:
    put_text(s, field->key, kp_status_name(KP_FIELD(kp_status, record, field)));
    break;
  case KP_AS_NAME:
    put_text(s, field->key, kp_name_text(KP_FIELD(const kp_name *, record, field)));
    break;
  case KP_AS_PATH:
    put_path(s, field->key, KP_FIELD(const kp_path *, record, field));
    break;
  case KP_AS_SPREAD:
    put_spread(s, &KP_FIELD(double, record, field), &kp_spread_keys_bytes);
    break;
  default: // None of these tables has another type.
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

static void put_records(sheet *s, const kp_layout *layout, const kp_list *list) {
  static const kp_record blank;
  put_record(s, layout, &blank);
  for (const kp_entry *entry = list->rows.first; entry; entry = entry->next) {
    put_record(s, layout, entry);
  }
}

void kp_export_csv(kp_out *out, const kp_profile *profile, kp_export_options options) {
  const kp_rows *rows = &profile->rows;
  const struct {
    const char *key;
    const kp_chain *rows;
    const kp_layout *layout;
    const kp_list *records;
  } tables[] = {
      {"kernels", .rows = &rows->kernels},
      {"regions", .rows = &rows->regions},
      {"sections", .rows = &rows->sections},
      {"fences", .rows = &rows->fences},
      {"tree", .rows = &rows->root.children},
      {"spaces", .layout = &kp_space_layout, &profile->spaces},
      {"live", .layout = &kp_site_layout, &profile->live},
      {"ranks", .layout = &kp_rank_layout, &profile->ranks},
  };
  const char *wanted = options.table ? options.table : "kernels";
  sheet s = {out, options.to_terminal, profile->run.merged,
             kp_text_has_estimates(profile->rows.kernels), .in_header = true};
  for (size_t i = 0; i < KP_COUNT(tables); i++) {
    if (strcmp(tables[i].key, wanted) != 0) {
      continue;
    }
    if (tables[i].rows) {
      put_rows(&s, *tables[i].rows, tables[i].rows == &rows->root.children);
    } else {
      put_records(&s, tables[i].layout, tables[i].records);
    }
  }
  for (const kp_plain_list *plain = kp_plain_lists; plain->key; plain++) {
    if (strcmp(plain->key, wanted) == 0) {
      put_records(&s, plain->layout, kp_plain_list_in(profile, plain));
    }
  }
}
