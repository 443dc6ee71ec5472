// Rows that are found by key and kept in order. A row is a struct that starts with a kp_entry,
// followed by a member named `key` that has no padding. A zeroed list is empty.
#pragma once

#include "common/base/index.h"

typedef struct kp_entry {
  kp_link link;
  struct kp_entry *next;
} kp_entry;

typedef struct {
  kp_entry *first;
  kp_entry *last;
} kp_sequence;

typedef struct {
  kp_sequence rows;
  kp_index index; // Also holds the rows that were removed, whose memory serves if they come back.
  size_t count;
} kp_list;

// NOLINTBEGIN(bugprone-macro-parentheses): a type and a declared name cannot take any.
#define KP_EACH(type, row, sequence)                                                               \
  for (type *row = (type *)(sequence).first; row; row = (type *)row->entry.next)
// NOLINTEND(bugprone-macro-parentheses)

// The row of `type` whose key has these members, zeroed if it is new; NULL without memory.
#define KP_LIST_ROW(type, list, arena, ...)                                                        \
  ((type *)kp_list_row(list, arena, &(type){.key = {__VA_ARGS__}}.key, sizeof((type *)0)->key,     \
                       sizeof(type)))

void *kp_list_row(kp_list *list, kp_arena *arena, const void *key, size_t key_bytes,
                  size_t row_bytes);

static inline size_t kp_list_count(const kp_list *list) {
  return list->count;
}

void kp_sequence_append(kp_sequence *sequence, kp_entry *entry);

// Removes the rows that `unwanted` picks, or all if it is NULL. Returns how many.
typedef bool kp_picks(const void *row, const void *context);
size_t kp_sequence_remove(kp_sequence *sequence, kp_picks *unwanted, const void *context);

static inline void kp_list_remove(kp_list *list, kp_picks *unwanted, const void *context) {
  list->count -= kp_sequence_remove(&list->rows, unwanted, context);
}

// Stable, and unlike qsort it never calls malloc.
typedef bool kp_precedes(const void *a, const void *b, const void *context);
void kp_sequence_sort_by(kp_sequence *sequence, kp_precedes *precedes, const void *context);
// The same, by falling weight.
void kp_sequence_sort(kp_sequence *sequence, double (*weight)(const void *row));

// These go by a double that is a `member` of each row. One NaN makes the sum NaN, but the greatest
// is NaN only if no row has a number.
#define KP_SORT_BY(type, member, sequence) kp_sequence_sort_at(sequence, offsetof(type, member))
#define KP_SUM_OF(type, member, sequence) kp_sequence_sum_at(sequence, offsetof(type, member))
#define KP_MOST_OF(type, member, sequence) kp_sequence_most_at(sequence, offsetof(type, member))
void kp_sequence_sort_at(kp_sequence *sequence, size_t offset);
double kp_sequence_sum_at(kp_sequence sequence, size_t offset);
double kp_sequence_most_at(kp_sequence sequence, size_t offset);
