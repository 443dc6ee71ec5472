#include "cli/views/selection.h"

#include "cli/command.h"

kp_sort_value kp_by_figure_at(const void *row, size_t offset) {
  return (kp_sort_value){.figure = *(const double *)((const char *)row + offset)};
}

kp_sort_value kp_by_name_at(const void *row, size_t offset) {
  const kp_name *name = *(const kp_name *const *)((const char *)row + offset);
  return (kp_sort_value){.text = name ? name->brief : ""};
}

kp_sort_value kp_by_metric(const void *row, size_t metric) {
  return (kp_sort_value){.figure = ((const kp_row *)row)->metrics[metric]};
}

kp_sort_value kp_by_weight(const void *row, size_t unused) {
  (void)unused;
  return (kp_sort_value){.figure = kp_metrics_weight(((const kp_row *)row)->metrics)};
}

kp_sort_key kp_sort_key_named(const kp_sort_key *keys, const char *name, kp_out *others) {
  for (; keys->name; keys++) {
    if (kp_is_choice(name, keys->name, others)) {
      return *keys;
    }
  }
  for (size_t i = 0; i < KP_SPREAD; i++) {
    if (kp_metrics[i].outputs & keys->detail && kp_is_choice(name, kp_metrics[i].title, others)) {
      return (kp_sort_key){kp_metrics[i].title, keys->value, i};
    }
  }
  return (kp_sort_key){0};
}

static bool precedes(const void *one, const void *other, const void *context) {
  const kp_sort_key *key = context;
  kp_sort_value a = key->value(one, key->detail);
  kp_sort_value b = key->value(other, key->detail);
  return a.text ? strverscmp(a.text, b.text) < 0 : a.figure > fmax(b.figure, -INFINITY);
}

void kp_sort(kp_sequence *rows, const kp_sort_key *keys, const char *name) {
  kp_sort_key key = kp_sort_key_named(keys, name, NULL);
  if (key.name) {
    kp_sequence_sort_by(rows, precedes, &key);
  }
}

bool kp_selection_matches(const kp_selection *selection, const kp_name *name) {
  const regex_t *filter = selection->filter;
  if (!filter || !name) {
    return !filter;
  }
  return regexec(filter, name->text, 0, NULL, 0) == 0 ||
         (name->brief != name->text && regexec(filter, name->brief, 0, NULL, 0) == 0);
}

bool kp_selection_matches_path(const kp_selection *selection, const kp_path *path) {
  bool matches = false;
  for (size_t i = 0; i < kp_path_length(path); i++) {
    matches |= kp_selection_matches(selection, path->names[i]);
  }
  return matches;
}

typedef struct {
  const kp_selection *selection;
  const size_t *name_offsets;
} name_filter;

static bool has_no_match(const void *row, const void *context) {
  const name_filter *filter = context;
  const size_t *offset = filter->name_offsets;
  while (*offset && !kp_selection_matches(filter->selection,
                                          *(const kp_name *const *)((const char *)row + *offset))) {
    offset++;
  }
  return !*offset;
}

void kp_select(kp_sequence *rows, const kp_selection *selection, const size_t *name_offsets,
               const kp_sort_key *keys) {
  kp_sequence_remove(rows, has_no_match, &(name_filter){selection, name_offsets});
  kp_sort(rows, keys, selection->sort);
}

void kp_select_rows(kp_sequence *rows, const kp_selection *selection, const kp_sort_key *keys) {
  kp_select(rows, selection, (const size_t[]){offsetof(kp_row, name), 0}, keys);
}
