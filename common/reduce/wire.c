#include "common/reduce/wire.h"

#include "common/model/layout.h"
#include "common/model/merge.h"

// One set of functions both packs and unpacks, so that the two cannot disagree.
typedef struct {
  kp_parcel parcel; // Without data, packing only measures.
  size_t at;
  kp_profile *into; // NULL while packing.
  bool bad;
} wire;

static void pass_bytes(wire *w, void *value, size_t bytes) {
  if (w->into) {
    w->bad |= bytes > w->parcel.bytes - w->at;
    if (w->bad) {
      memset(value, 0, bytes);
      return;
    }
    memcpy(value, w->parcel.data + w->at, bytes);
  } else if (w->parcel.data && bytes) {
    memcpy(w->parcel.data + w->at, value, bytes);
  }
  w->at += bytes;
}

static size_t pass_count(wire *w, size_t count, size_t most) {
  uint32_t value = (uint32_t)count;
  pass_bytes(w, &value, sizeof value);
  w->bad |= w->into && value > most;
  return w->bad ? 0 : value;
}

// Whatever is counted takes at least a byte.
static size_t pass_length(wire *w, size_t count) {
  return pass_count(w, count, w->parcel.bytes - w->at);
}

// An unpacked text lies in the parcel.
static const char *pass_text(wire *w, const char *text) {
  size_t bytes = pass_length(w, text ? strlen(text) + 1 : 0);
  if (!w->into) {
    pass_bytes(w, (char *)text, bytes);
    return text;
  }
  w->bad |= bytes > w->parcel.bytes - w->at || (bytes && w->parcel.data[w->at + bytes - 1]);
  if (!bytes || w->bad) {
    return NULL;
  }
  w->at += bytes;
  return w->parcel.data + w->at - bytes;
}

static const kp_name *pass_name(wire *w, const kp_name *name) {
  const char *text = pass_text(w, kp_name_text(name));
  return w->into ? kp_profile_copy_name(w->into, text) : name;
}

static const kp_path *pass_path(wire *w, const kp_path *path) {
  const kp_name *names[KP_LONGEST_PATH];
  size_t length = pass_count(w, kp_path_length(path), KP_LONGEST_PATH);
  for (size_t i = 0; i < length; i++) {
    names[i] = pass_name(w, path ? path->names[i] : NULL);
  }
  return w->into ? kp_profile_path_of(w->into, names, length) : path;
}

// A record to unpack into must be zeroed.
static void pass_record(wire *w, const kp_layout *layout, const void *record) {
  KP_EACH_FIELD (field, layout) {
    if (field->type == KP_AS_TEXT) {
      KP_FIELD(const char *, record, field) = pass_text(w, KP_FIELD(const char *, record, field));
    } else if (field->type == KP_AS_NAME) {
      KP_FIELD(const kp_name *, record, field) =
          pass_name(w, KP_FIELD(const kp_name *, record, field));
    } else if (field->type == KP_AS_PATH) {
      KP_FIELD(const kp_path *, record, field) =
          pass_path(w, KP_FIELD(const kp_path *, record, field));
    } else {
      pass_bytes(w, &KP_FIELD(char, record, field), kp_field_bytes(field));
    }
  }
}

static void pass_list(wire *w, const kp_layout *layout, kp_list *list) {
  size_t count = pass_length(w, kp_list_count(list));
  for (const kp_entry *entry = list->rows.first; entry && !w->into; entry = entry->next) {
    pass_record(w, layout, entry);
  }
  for (; w->into && count && !w->bad; count--) {
    kp_record record;
    memset(&record, 0, layout->record_bytes);
    pass_record(w, layout, &record);
    kp_record_add(w->into, list, layout, &record);
  }
}

// Passes the count of an array, and returns the array: when unpacking, new room for it.
static void *pass_array(wire *w, void *items, size_t *count, size_t item_bytes) {
  *count = pass_length(w, *count);
  items = w->into ? kp_arena_alloc(w->into->arena, *count * item_bytes) : items;
  *count = items ? *count : 0;
  return items;
}

static void pass_records(wire *w, kp_profile *profile) {
  kp_run *run = &profile->run;
  pass_record(w, &kp_run_layout, run);
  run->in_flight = pass_array(w, run->in_flight, &run->in_flight_count, sizeof(kp_name *));
  for (size_t i = 0; i < run->in_flight_count; i++) {
    run->in_flight[i] = pass_name(w, run->in_flight[i]);
  }
  pass_list(w, &kp_setting_layout, &run->environment);
  pass_list(w, &kp_setting_layout, &run->metadata);
  pass_list(w, &kp_rank_layout, &profile->ranks);
  pass_list(w, &kp_space_layout, &profile->spaces);
  pass_list(w, &kp_site_layout, &profile->holders);
  pass_list(w, &kp_site_layout, &profile->live);
  for (const kp_plain_list *plain = kp_plain_lists; plain->key; plain++) {
    pass_list(w, plain->layout, kp_plain_list_in(profile, plain));
  }
  pass_record(w, &kp_growth_layout, &profile->growth);
  pass_record(w, &kp_fit_layout, &profile->growth.tracked);
  pass_record(w, &kp_fit_layout, &profile->growth.rss);
  pass_list(w, &kp_grower_layout, &profile->growth.labels);
  kp_series *series = &profile->memory_series;
  series->samples = pass_array(w, series->samples, &series->count, sizeof(kp_sample));
  for (size_t i = 0; i < series->count; i++) {
    pass_record(w, &kp_sample_layout, &series->samples[i]);
  }
}

static kp_parcel pack(kp_arena *arena, const kp_profile *profile,
                      void (*put)(wire *, const kp_profile *)) {
  wire w = {0};
  put(&w, profile);
  w = (wire){.parcel = {kp_arena_alloc(arena, w.at), w.at}};
  if (w.parcel.data) {
    put(&w, profile);
  }
  return w.parcel;
}

static void put_rows(wire *w, const kp_profile *profile) {
  const kp_rows *rows = &profile->rows;
  pass_text(w, KP_VERSION);
  pass_length(w, kp_packed_rows(&rows->packed));
  for (const kp_row *row = kp_rows_next(rows, &rows->root); row; row = kp_rows_next(rows, row)) {
    pass_count(w, row->depth, 0);
    pass_count(w, row->kind, 0);
    pass_name(w, row->name);
    pass_name(w, row->device);
  }
}

kp_parcel kp_wire_pack_rows(kp_arena *arena, const kp_profile *profile) {
  return pack(arena, profile, put_rows);
}

bool kp_wire_add_rows(kp_profile *into, kp_parcel parcel) {
  wire w = {.parcel = parcel, .into = into};
  const char *version = pass_text(&w, NULL);
  w.bad |= !version || strcmp(version, KP_VERSION) != 0;
  size_t count = pass_length(&w, 0);
  kp_rows_reserve(&into->rows, count);
  for (kp_row *last = &into->rows.root; count && last && !w.bad; count--) {
    bool in_tree = last->parent || last == &into->rows.root;
    uint32_t depth = (uint32_t)pass_count(&w, 0, in_tree ? last->depth + 1 : 0);
    kp_kind kind = (kp_kind)pass_count(&w, 0, KP_KIND_COUNT - 1);
    kp_name *name = (kp_name *)pass_name(&w, NULL);
    kp_name *device = (kp_name *)pass_name(&w, NULL);
    w.bad |= !name;
    last = w.bad ? NULL
                 : kp_rows_find(&into->rows, kp_rows_parent_after(last, depth), kind, name, device);
  }
  return !w.bad;
}

static void get_header(const kp_packed *packed, double *header) {
  for (size_t i = 0; i < KP_PACKED_HEADER; i++) {
    header[i] = packed->slots ? packed->slots[i] : 0;
  }
}

static size_t matrix_bytes(const kp_packed *packed) {
  return kp_packed_rows(packed) * KP_METRIC_COUNT * sizeof(double);
}

static void put_figures(wire *w, const kp_profile *profile) {
  const kp_rows *rows = &profile->rows;
  double header[KP_PACKED_HEADER];
  get_header(&rows->packed, header);
  pass_bytes(w, header, sizeof header);
  if (rows->packed.slots) {
    pass_bytes(w, rows->packed.slots + KP_PACKED_HEADER, matrix_bytes(&rows->packed));
  }
  for (const kp_row *row = kp_rows_next(rows, &rows->root); row; row = kp_rows_next(rows, row)) {
    pass_length(w, row->histogram.used);
    pass_bytes(w, row->histogram.bins, row->histogram.used * sizeof(kp_bin));
  }
  pass_records(w, (kp_profile *)profile);
}

kp_parcel kp_wire_pack_figures(kp_arena *arena, const kp_profile *profile) {
  return pack(arena, profile, put_figures);
}

static void merge_matrix(wire *w, kp_rows *rows, kp_bin *bins) {
  const char *matrix = w->parcel.data + w->at;
  w->at += matrix_bytes(&rows->packed);
  for (kp_row *row = kp_rows_next(rows, &rows->root); row; row = kp_rows_next(rows, row)) {
    double metrics[KP_METRIC_COUNT];
    memcpy(metrics, matrix, sizeof metrics);
    matrix += sizeof metrics;
    kp_histogram histogram = {.bins = bins,
                              .used = (uint32_t)pass_count(w, 0, KP_HISTOGRAM_BUCKETS)};
    pass_bytes(w, bins, histogram.used * sizeof *bins);
    kp_rows_merge(rows, row, metrics, &histogram);
  }
}

bool kp_wire_merge_figures(kp_profile *into, kp_parcel parcel, kp_arena *scratch) {
  kp_profile other;
  kp_profile_init(&other, scratch);
  wire w = {.parcel = parcel, .into = &other};
  double header[KP_PACKED_HEADER];
  double own_header[KP_PACKED_HEADER];
  pass_bytes(&w, header, sizeof header);
  get_header(&into->rows.packed, own_header);
  for (size_t i = 0; i < KP_PACKED_HEADER; i++) {
    w.bad |= header[i] != own_header[i];
  }
  if (w.bad || matrix_bytes(&into->rows.packed) > parcel.bytes - w.at) {
    return false;
  }
  kp_bin *bins = kp_arena_alloc(scratch, KP_HISTOGRAM_BUCKETS * sizeof *bins);
  if (bins) {
    merge_matrix(&w, &into->rows, bins);
    pass_records(&w, &other);
  }
  if (!w.bad && !scratch->failed) {
    kp_profile_merge_records(into, &other);
  }
  return !w.bad;
}
