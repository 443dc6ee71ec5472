// Sorting a chain of rows by a column that the user names.
#pragma once

#include "common/base/out.h"
#include "common/model/rows.h"

// Texts sort upwards; figures downwards, with the unknown ones last.
typedef struct {
  const char *text;
  double figure;
} kp_sort_value;

typedef struct {
  const char *name; // NULL ends a list of keys.
  kp_sort_value (*value)(const void *row, size_t detail);
  size_t detail;
} kp_sort_key;

// For any row: the double, or the name, at this offset.
kp_sort_value kp_by_figure_at(const void *row, size_t offset);
kp_sort_value kp_by_name_at(const void *row, size_t offset);
// For a kp_row.
kp_sort_value kp_by_metric(const void *row, size_t metric);
kp_sort_value kp_by_weight(const void *row, size_t unused);

// Ignores case. NULL if there is no such key, or `name` is NULL.
const kp_sort_key *kp_sort_key_named(const kp_sort_key *keys, const char *name);
// Adds the names to a list with commas, leaving out those that it has.
void kp_sort_keys_list(kp_out *list, const kp_sort_key *keys);

// Stable. Does nothing if `key` is NULL. Without memory it leaves the order, and the arena failed.
void kp_sort(kp_chain *rows, const kp_sort_key *key, kp_arena *arena);

// Reads the value of --top: a whole number above 0.
bool kp_parse_row_count(const char *text, size_t *count);
