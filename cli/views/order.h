// Sorting a sequence of rows by a column that the user names.
#pragma once

#include "common/base/out.h"
#include "common/model/rows.h"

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
