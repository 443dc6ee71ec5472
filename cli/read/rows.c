// Reads the timed rows.
#include "cli/read/values.h"

enum {
  DEEPEST_TREE = 20000
};

#define LARGEST_ID ((size_t)1 << 53)

typedef struct {
  kp_entry entry;
  struct {
    size_t id;
  } key;
  kp_row *row;
} numbered_row;

static void read_histogram(kp_reader *reader, const json_t *object, kp_histogram *histogram) {
  const json_t *pairs = kp_read_member(reader, object, "histogram", JSON_ARRAY, false);
  for (size_t i = 0; i < json_array_size(pairs) && !kp_reader_failed(reader); i++) {
    const json_t *pair = json_array_get(pairs, i);
    if (json_array_size(pair) != 2) {
      kp_reader_fail(reader, "histogram", "must hold pairs of a bucket and a count");
      return;
    }
    size_t bucket =
        kp_read_index(reader, json_array_get(pair, 0), "histogram", KP_HISTOGRAM_BUCKETS);
    size_t count = kp_read_index(reader, json_array_get(pair, 1), "histogram", LARGEST_ID);
    if (!kp_reader_failed(reader)) {
      kp_histogram_add(histogram, NULL, bucket, count); // It has room for every bucket.
    }
  }
}

static void set_if_missing(double *metric, double value) {
  *metric = isnan(*metric) ? value : *metric;
}

// A profile that a script has made may have the statistics without what they were derived from.
static void fill_in(double *metrics) {
  set_if_missing(&metrics[KP_TIMED_CALLS], isnan(metrics[KP_TOTAL_NS]) ? 0 : metrics[KP_CALLS]);
  set_if_missing(&metrics[KP_SUM_NS], metrics[KP_TOTAL_NS]);
  set_if_missing(&metrics[KP_M2],
                 metrics[KP_STDDEV_NS] * metrics[KP_STDDEV_NS] * metrics[KP_TIMED_CALLS]);
  for (size_t i = 0; i <= KP_ALLOCATED_BYTES; i++) {
    set_if_missing(&metrics[i], 0);
  }
}

static void read_metrics(kp_reader *reader, const json_t *object, double *metrics) {
  kp_metrics_clear(metrics);
  for (const kp_metric_key *field = kp_timing_keys; field->key; field++) {
    metrics[field->metric] = kp_read_number(reader, object, field->key, field->metric == KP_CALLS);
  }
  for (const kp_metric_key *field = kp_allocation_keys; field->key; field++) {
    metrics[field->metric] = kp_read_number(reader, object, field->key, false);
  }
  metrics[KP_ESTIMATED_CALLS] = kp_read_number(reader, object, "estimated_calls", false);
  double margin_ns = kp_read_number(reader, object, "margin_ns", false);
  metrics[KP_MARGIN_SQUARED] = margin_ns * margin_ns;
  fill_in(metrics);
  kp_read_usage(reader, object, metrics + KP_USAGE);
  if (reader->profile->run.merged) {
    kp_read_spread(reader, object, &kp_spread_keys_ns, metrics + KP_SPREAD);
    metrics[KP_SPREAD + KP_SPREAD_SUM] = metrics[KP_TOTAL_NS];
  }
}

// Any kind before `end`.
static kp_kind read_kind(kp_reader *reader, const json_t *object, kp_kind end) {
  const char *text = json_string_value(kp_read_member(reader, object, "kind", JSON_STRING, true));
  for (kp_kind kind = KP_FOR; text && kind < end; kind++) {
    if (strcmp(text, kp_kind_name(kind)) == 0) {
      return kind;
    }
  }
  kp_reader_fail(reader, "kind", "is \"%.40s\", which is not a kind of this table",
                 text ? text : "");
  return KP_FOR;
}

static kp_row *read_row(kp_reader *reader, const json_t *object, kp_row *parent, kp_kind kind) {
  kp_name *name = kp_read_name(reader, object, "name", true);
  kp_name *device = kp_kind_is_kernel(kind) ? kp_read_name(reader, object, "device", false) : NULL;
  double metrics[KP_METRIC_COUNT];
  read_metrics(reader, object, metrics);
  kp_bin bins[KP_HISTOGRAM_BUCKETS];
  kp_histogram histogram = {.bins = bins, .capacity = KP_HISTOGRAM_BUCKETS};
  read_histogram(reader, object, &histogram);
  kp_rows *rows = &reader->profile->rows;
  kp_row *row = kp_reader_failed(reader) ? NULL : kp_rows_find(rows, parent, kind, name, device);
  if (row) {
    kp_rows_merge(rows, row, metrics, &histogram);
  }
  return row;
}

static kp_row *read_parent(kp_reader *reader, const json_t *object, kp_list *numbered) {
  const json_t *value = kp_read_member(reader, object, "parent", JSON_REAL, false);
  if (!value) {
    return &reader->profile->rows.root;
  }
  size_t id = kp_read_index(reader, value, "parent", LARGEST_ID);
  const numbered_row *parent = KP_LIST_ROW(numbered_row, numbered, reader->profile->arena, id);
  if (!parent || !parent->row) {
    kp_reader_fail(
        reader, "parent",
        "is %zu, but no earlier row has that id: the tree has a cycle, or has lost a row", id);
    return NULL;
  }
  if (parent->row->depth >= DEEPEST_TREE) {
    kp_reader_fail(reader, NULL, "lies more than %d levels deep", DEEPEST_TREE);
  }
  return parent->row;
}

// Returns the rows in the file's order; NULL if two of the file's rows have become one.
static kp_row **read_tree(kp_reader *reader, const json_t *document) {
  const json_t *table = kp_read_table(reader, document, "tree", true);
  kp_row **in_order = kp_arena_alloc(
      reader->profile->arena, kp_document_count_rows(reader->document, "tree") * sizeof(kp_row *));
  size_t count = 0;
  kp_list numbered = {0};
  const json_t *object;
  while (in_order && (object = kp_read_row(reader, table, count))) {
    size_t id = kp_read_index(reader, kp_read_member(reader, object, "id", JSON_REAL, true), "id",
                              LARGEST_ID);
    kp_row *parent = read_parent(reader, object, &numbered);
    kp_row *row = read_row(reader, object, parent, read_kind(reader, object, KP_SECTION));
    numbered_row *entry = KP_LIST_ROW(numbered_row, &numbered, reader->profile->arena, id);
    if (entry && entry->row) {
      kp_reader_fail(reader, "id", "is %zu, which an earlier row has too", id);
    } else if (entry) {
      entry->row = row;
    }
    in_order[count++] = row;
  }
  return count == kp_packed_rows(&reader->profile->rows.packed) ? in_order : NULL;
}

// Leaves the twins out of the table if every one of them can be had from the tree.
static kp_twins choose_twins(kp_reader *reader, kp_row *const *tree) {
  if (!tree || kp_reader_failed(reader)) {
    return (kp_twins){0};
  }
  kp_twins twins = kp_document_find_twins(reader->document);
  for (size_t i = 0; i < twins.count; i++) {
    size_t position = twins.in_tree[i];
    if (position != KP_NO_TWIN && !(tree[position] && kp_kind_is_kernel(tree[position]->kind))) {
      return (kp_twins){0};
    }
  }
  if (twins.count) {
    kp_document_leave_out(reader->document, &twins);
  }
  return twins;
}

static void copy_kernel(kp_rows *rows, const kp_row *twin) {
  kp_row *row = kp_rows_find(rows, NULL, twin->kind, twin->name, twin->device);
  if (row) {
    kp_rows_merge(rows, row, twin->metrics, &twin->histogram);
  }
}

static void read_kernels(kp_reader *reader, const json_t *document, kp_row *const *tree) {
  kp_twins twins = choose_twins(reader, tree);
  const json_t *table = kp_read_table(reader, document, "kernels", true);
  for (size_t i = 0, parsed = 0;; i++) {
    if (i < twins.count && twins.in_tree[i] != KP_NO_TWIN) {
      copy_kernel(&reader->profile->rows, tree[twins.in_tree[i]]);
      continue;
    }
    const json_t *object = kp_read_row(reader, table, parsed++);
    if (!object) {
      return;
    }
    reader->row = i;
    read_row(reader, object, NULL, read_kind(reader, object, KP_REGION));
  }
}

void kp_read_rows(kp_reader *reader, const json_t *document) {
  static const struct {
    const char *key;
    kp_kind kind;
  } tables[] = {{"regions", KP_REGION}, {"fences", KP_FENCE}, {"sections", KP_SECTION}};
  size_t count = kp_document_count_rows(reader->document, "tree") +
                 kp_document_count_rows(reader->document, "kernels");
  for (size_t i = 0; i < KP_COUNT(tables); i++) {
    count += kp_document_count_rows(reader->document, tables[i].key);
  }
  kp_rows_reserve(&reader->profile->rows, count);
  read_kernels(reader, document, read_tree(reader, document));
  for (size_t i = 0; i < KP_COUNT(tables); i++) {
    const json_t *table = kp_read_table(reader, document, tables[i].key, false);
    const json_t *object;
    for (size_t k = 0; (object = kp_read_row(reader, table, k)); k++) {
      read_row(reader, object, NULL, tables[i].kind);
    }
  }
}
