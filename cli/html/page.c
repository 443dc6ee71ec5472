// script/model.js describes the data, and reads it.
#include "cli/html/page.h"

#include "cli/html/template.h"
#include "common/json/profile_json.h"
#include "common/json/writer.h"
#include "common/naming/fold.h"
#include "common/naming/shorten.h"
#include "common/naming/signature.h"
#include "common/text/summary.h"

enum {
  NAME_COLUMNS = 60
};

// A name may be thousands of characters long, so it is written once and rows give its number.
typedef struct {
  kp_entry entry;
  struct {
    const kp_name *name;
  } key;
  size_t number;
} numbered_name;

typedef struct {
  kp_json json;
  kp_arena *arena;
  kp_list names;         // Of numbered_name.
  bool shows[KP_SPREAD]; // For each metric.
} page_writer;

static void put_name_number(page_writer *page, const kp_name *name) {
  size_t known = kp_list_count(&page->names);
  numbered_name *row = name ? KP_LIST_ROW(numbered_name, &page->names, page->arena, name) : NULL;
  if (row && kp_list_count(&page->names) > known) {
    row->number = known;
  }
  kp_json_number(&page->json, NULL, row ? (double)row->number : NAN);
}

static void put_names(page_writer *page) {
  kp_json_open(&page->json, "names", '[');
  KP_EACH (const numbered_name, row, page->names.rows) {
    const kp_name *name = row->key.name;
    kp_json_open(&page->json, NULL, '[');
    kp_json_string(&page->json, NULL, name->text);
    if (strcmp(name->brief, name->text) != 0) {
      kp_json_string(&page->json, NULL, name->brief);
    }
    kp_json_close(&page->json, ']');
  }
  kp_json_close(&page->json, ']');
}

static void put_whole(kp_json *json, double value) {
  kp_json_number(json, NULL, round(value));
}

// Leaves the list open, for what only the tree or only a flat table has.
static void open_row(page_writer *page, const kp_row *row) {
  kp_json *json = &page->json;
  const double *metrics = row->metrics;
  kp_json_open(json, NULL, '[');
  put_name_number(page, row->name);
  kp_json_string(json, NULL, kp_kind_name(row->kind));
  put_whole(json, metrics[KP_CALLS]);
  put_whole(json, kp_metrics_total_ns(metrics));
  put_whole(json, kp_metrics_value(metrics, KP_SELF_NS));
  put_whole(json, kp_metrics_have_time(metrics) ? kp_metrics_weight(metrics) : NAN);
  if (kp_metrics_are_estimated(metrics)) {
    kp_json_open(json, NULL, '[');
    put_whole(json, metrics[KP_ESTIMATED_CALLS]);
    put_whole(json, kp_metrics_margin_ns(metrics));
    kp_json_close(json, ']');
  } else {
    kp_json_number(json, NULL, 0);
  }
}

static void put_metrics(page_writer *page, const kp_rows *rows) {
  static const char *const units[] = {[KP_UNIT_NONE] = "count",
                                      [KP_UNIT_NS] = "ns",
                                      [KP_UNIT_BYTES] = "bytes",
                                      [KP_UNIT_NS_SQUARED] = "ns"};
  kp_json *json = &page->json;
  kp_json_open(json, "metrics", '[');
  for (kp_metric i = 0; i < KP_SPREAD; i++) {
    page->shows[i] = kp_rows_show_metric(rows, i, KP_TO_PAGE);
    if (page->shows[i]) {
      kp_json_open(json, NULL, '{');
      kp_json_string(json, "key", kp_metrics[i].key);
      kp_json_string(json, "title", kp_metrics[i].title);
      kp_json_string(json, "unit", units[kp_metrics[i].unit]);
      kp_json_close(json, '}');
    }
  }
  kp_json_close(json, ']');
}

static void put_flat_row(page_writer *page, const kp_row *row, bool with_spread) {
  kp_json *json = &page->json;
  const double *spread = row->metrics + KP_SPREAD;
  open_row(page, row);
  put_name_number(page, row->device);
  kp_json_open(json, NULL, '[');
  for (uint32_t i = 0; i < row->histogram.used; i++) {
    put_whole(json, (double)row->histogram.bins[i].bucket);
    put_whole(json, (double)row->histogram.bins[i].count);
  }
  kp_json_close(json, ']');
  with_spread &= kp_metrics_have_time(row->metrics) && spread[KP_SPREAD_RANKS] > 0;
  kp_json_open(json, NULL, '[');
  for (kp_spread_field i = 0; with_spread && i < KP_SPREAD_COUNT; i++) {
    put_whole(json, kp_spread_value(spread, i));
  }
  kp_json_close(json, ']');
  for (kp_metric i = 0; i < KP_SPREAD; i++) {
    if (page->shows[i]) {
      put_whole(json, kp_metrics_value(row->metrics, i));
    }
  }
  kp_json_close(json, ']');
}

static void put_rows(page_writer *page, const kp_profile *profile) {
  const kp_rows *rows = &profile->rows;
  put_metrics(page, rows);
  for (size_t i = 0; i < KP_FLAT_TABLES; i++) {
    kp_json_open(&page->json, kp_flat_table_keys[i], '[');
    KP_EACH (const kp_row, row, *kp_rows_table(rows, i)) {
      put_flat_row(page, row, kp_profile_rank_count(profile) > 1);
    }
    kp_json_close(&page->json, ']');
  }
  kp_json_open(&page->json, "tree", '[');
  for (const kp_row *row = kp_tree_next(&rows->root); row; row = kp_tree_next(row)) {
    open_row(page, row);
    put_whole(&page->json, row->depth);
    kp_json_close(&page->json, ']');
  }
  kp_json_close(&page->json, ']');
}

// What each row of the table of MPI calls has besides: its bytes, and then its regions.
static void put_mpi_places(page_writer *page, const kp_profile *profile) {
  kp_json_open(&page->json, "mpi_places", '[');
  KP_EACH (const kp_row, row, profile->rows.mpi) {
    kp_json_open(&page->json, NULL, '[');
    put_whole(&page->json, row->metrics[KP_MESSAGE_BYTES]);
    for (size_t i = 0; i < kp_path_length(row->path); i++) {
      put_name_number(page, row->path->names[i]);
    }
    kp_json_close(&page->json, ']');
  }
  kp_json_close(&page->json, ']');
}

static void put_gaps(page_writer *page, const kp_profile *profile) {
  kp_json_open(&page->json, "gaps", '[');
  KP_EACH (const kp_gap, gap, profile->gaps.rows) {
    kp_json_open(&page->json, NULL, '[');
    put_name_number(page, gap->key.after);
    put_name_number(page, gap->key.before);
    put_whole(&page->json, gap->calls);
    put_whole(&page->json, gap->total_ns);
    kp_json_close(&page->json, ']');
  }
  kp_json_close(&page->json, ']');
}

static void put_remark(kp_json *json, const char *rule, const char *text) {
  if (*text) {
    kp_json_open(json, NULL, '{');
    kp_json_string(json, "rule", rule);
    kp_json_string(json, "text", text);
    kp_json_close(json, '}');
  }
}

static void put_remarks(kp_json *json, const kp_profile *profile) {
  kp_json_open(json, "caveats", '[');
  for (const kp_rule *rule = kp_caveat_rules; rule->name; rule++) {
    KP_LOCAL_OUT(text, KP_RULE_TEXT_BYTES);
    rule->write(&text, profile);
    put_remark(json, rule->name, kp_out_string(&text));
  }
  kp_json_close(json, ']');
  kp_finding findings[KP_MOST_FINDINGS];
  size_t count = kp_findings_of(profile, findings);
  kp_json_open(json, "findings", '[');
  for (size_t i = 0; i < count; i++) {
    put_remark(json, findings[i].name, findings[i].text);
  }
  kp_json_close(json, ']');
}

static void put_brief_functions(page_writer *page, const kp_profile *profile) {
  const kp_list *site_lists[] = {&profile->live, &profile->holders};
  kp_list functions = {0};
  for (size_t i = 0; i < KP_COUNT(site_lists); i++) {
    KP_EACH (const kp_site, site, site_lists[i]->rows) {
      if (site->key.source.function) {
        kp_names_keep(&functions, page->arena, site->key.source.function->text);
      }
    }
  }
  kp_json_open(&page->json, "functions", '[');
  KP_EACH (const kp_name, function, functions.rows) {
    KP_LOCAL_OUT(brief, 1024);
    kp_signature_write_brief(&brief, function->text);
    kp_json_open(&page->json, NULL, '[');
    kp_json_string(&page->json, NULL, function->text);
    kp_json_string(&page->json, NULL, kp_out_string(&brief));
    kp_json_close(&page->json, ']');
  }
  kp_json_close(&page->json, ']');
}

// The tables that can be long go as lists of figures, and the rest as in a profile's own file.
static void put_data(kp_out *out, const kp_profile *profile) {
  page_writer page = {.json.out = out, .arena = profile->arena};
  kp_json_open(&page.json, NULL, '{');
  kp_json_string(&page.json, "version", KP_VERSION);
  put_remarks(&page.json, profile);
  put_rows(&page, profile);
  put_mpi_places(&page, profile);
  put_gaps(&page, profile);
  put_names(&page);
  put_brief_functions(&page, profile);

  kp_profile rest = *profile;
  rest.rows = (kp_rows){0};
  rest.gaps = rest.phases = (kp_list){0};
  kp_out_text(out, ",\n \"profile\":");
  kp_profile_write_json(out, &rest);
  kp_json_close(&page.json, '}');
}

// Only a '<' can end a script element or open a comment in it, and JSON has it only in strings.
static void drain_without_markup(kp_out *data) {
  kp_out *out = data->context;
  for (size_t i = 0; i < data->used; i++) {
    if (data->data[i] == '<') {
      kp_out_text(out, "\\u003c");
    } else {
      kp_out_char(out, data->data[i]);
    }
  }
}

void kp_page_write(kp_out *out, kp_profile *profile) {
  profile = kp_profile_folded(profile);
  kp_shorten_names(&profile->names, profile->arena, NAME_COLUMNS);
  kp_out_text(out, (const char *)kp_template_head);
  KP_LOCAL_OUT(data, 4096);
  data.drain = drain_without_markup;
  data.context = out;
  put_data(&data, profile);
  kp_out_flush(&data);
  kp_out_text(out, (const char *)kp_template_tail);
}
