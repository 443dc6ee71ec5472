#include "common/base/list.h"

#include <math.h>

#include "common/base/hash.h"

void kp_sequence_append(kp_sequence *sequence, kp_entry *entry) {
  entry->next = NULL;
  *(sequence->last ? &sequence->last->next : &sequence->first) = entry;
  sequence->last = entry;
}

static void *append(kp_list *list, kp_entry *entry, const void *key, size_t key_bytes) {
  memcpy(entry + 1, key, key_bytes);
  kp_sequence_append(&list->rows, entry);
  list->count++;
  return entry;
}

void *kp_list_row(kp_list *list, kp_arena *arena, const void *key, size_t key_bytes,
                  size_t row_bytes) {
  uint64_t hash = kp_hash_bytes(key, key_bytes, 0);
  KP_EACH_WITH_HASH (kp_entry, entry, &list->index, hash) {
    if (memcmp(entry + 1, key, key_bytes) != 0) {
      continue;
    }
    if (entry->next || entry == list->rows.last) {
      return entry;
    }
    memset(entry + 1, 0, row_bytes - sizeof *entry);
    return append(list, entry, key, key_bytes);
  }
  kp_entry *entry = kp_arena_alloc(arena, row_bytes);
  if (!entry) {
    return NULL;
  }
  kp_index_add(&list->index, arena, &entry->link, hash);
  return append(list, entry, key, key_bytes);
}

size_t kp_sequence_remove(kp_sequence *sequence, kp_picks *unwanted, const void *context) {
  size_t removed = 0;
  kp_entry *entry = sequence->first;
  *sequence = (kp_sequence){0};
  for (kp_entry *next; entry; entry = next) {
    next = entry->next;
    entry->next = NULL;
    if (unwanted && !unwanted(entry, context)) {
      kp_sequence_append(sequence, entry);
    } else {
      removed++;
    }
  }
  return removed;
}

static kp_entry *merge_runs(kp_entry *earlier, kp_entry *later, kp_precedes *precedes,
                            const void *context) {
  kp_entry *first = NULL;
  kp_entry **tail = &first;
  while (earlier && later) {
    kp_entry **taken = precedes(later, earlier, context) ? &later : &earlier;
    *tail = *taken;
    tail = &(*taken)->next;
    *taken = *tail;
  }
  *tail = earlier ? earlier : later;
  return first;
}

void kp_sequence_sort_by(kp_sequence *sequence, kp_precedes *precedes, const void *context) {
  const kp_entry *in_order = sequence->first;
  while (in_order && in_order->next && !precedes(in_order->next, in_order, context)) {
    in_order = in_order->next;
  }
  if (in_order == sequence->last) {
    return;
  }
  kp_entry *runs[64] = {0}; // runs[i] is empty or holds 2^i sorted rows.
  for (kp_entry *entry = sequence->first, *next; entry; entry = next) {
    next = entry->next;
    entry->next = NULL;
    size_t level = 0;
    for (; runs[level]; level++) {
      entry = merge_runs(runs[level], entry, precedes, context);
      runs[level] = NULL;
    }
    runs[level] = entry;
  }
  sequence->first = NULL;
  for (size_t level = 0; level < KP_COUNT(runs); level++) {
    sequence->first = merge_runs(runs[level], sequence->first, precedes, context);
  }
  for (kp_entry *entry = sequence->first; entry; entry = entry->next) {
    sequence->last = entry;
  }
}

static bool is_heavier(const void *a, const void *b, const void *context) {
  double (*const *weight)(const void *) = context;
  return (*weight)(a) > (*weight)(b);
}

void kp_sequence_sort(kp_sequence *sequence, double (*weight)(const void *row)) {
  kp_sequence_sort_by(sequence, is_heavier, &weight);
}

static double figure_at(const void *row, size_t offset) {
  return *(const double *)((const char *)row + offset);
}

static bool is_greater_at(const void *a, const void *b, const void *offset) {
  return figure_at(a, *(const size_t *)offset) > figure_at(b, *(const size_t *)offset);
}

void kp_sequence_sort_at(kp_sequence *sequence, size_t offset) {
  kp_sequence_sort_by(sequence, is_greater_at, &offset);
}

double kp_sequence_sum_at(kp_sequence sequence, size_t offset) {
  double sum = 0;
  for (const kp_entry *entry = sequence.first; entry; entry = entry->next) {
    sum += figure_at(entry, offset);
  }
  return sum;
}

double kp_sequence_most_at(kp_sequence sequence, size_t offset) {
  double most = NAN;
  for (const kp_entry *entry = sequence.first; entry; entry = entry->next) {
    most = fmax(most, figure_at(entry, offset));
  }
  return most;
}
