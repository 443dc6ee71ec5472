// The rows that the user asks for: filtered by name, and sorted by a column.
#pragma once

#include "common/base/out.h"
#include "common/model/rows.h"

#include <regex.h>

// Texts sort upwards; figures downwards, with the unknown ones last.
typedef struct {
  const char *text;
  double figure;
} kp_sort_value;

// A list of keys ends with one without a name. If its `detail` is an output, such as KP_TO_DIFF,
// the metrics of that output are keys too: its `value` then gets the metric.
typedef struct {
  const char *name;
  kp_sort_value (*value)(const void *row, size_t detail);
  size_t detail;
} kp_sort_key;

// For any row: the double, or the name, at this offset.
kp_sort_value kp_by_figure_at(const void *row, size_t offset);
kp_sort_value kp_by_name_at(const void *row, size_t offset);
// For a kp_row.
kp_sort_value kp_by_metric(const void *row, size_t metric);
kp_sort_value kp_by_weight(const void *row, size_t unused);

// One without a name if there is no such key. `name` and `others` are as for kp_is_choice.
kp_sort_key kp_sort_key_named(const kp_sort_key *keys, const char *name, kp_out *others);

// Stable. Does nothing unless `name` is among `keys`.
void kp_sort(kp_sequence *rows, const kp_sort_key *keys, const char *name);

typedef struct {
  const char *sort;      // One of the view's keys, or NULL for its usual order.
  const regex_t *filter; // May be NULL.
} kp_selection;

// Tries the whole name and the short one. NULL matches only where there is no filter.
bool kp_selection_matches(const kp_selection *selection, const kp_name *name);
bool kp_selection_matches_path(const kp_selection *selection, const kp_path *path);

// Leaves the rows with a matching name at one of `name_offsets`, which ends with 0, and sorts
// them if the selection's column is among `keys`.
void kp_select(kp_sequence *rows, const kp_selection *selection, const size_t *name_offsets,
               const kp_sort_key *keys);
#define NAMES_AT(...) ((const size_t[]){__VA_ARGS__, 0})
// The same for a flat table of kp_row.
void kp_select_rows(kp_sequence *rows, const kp_selection *selection, const kp_sort_key *keys);
