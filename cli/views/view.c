#include "cli/views/view.h"

const kp_sort_key kp_timing_sort_keys[] = {
    {"total", kp_by_weight, 0},
    {"self", kp_by_metric, KP_SELF_NS},
    {"calls", kp_by_metric, KP_CALLS},
    {"mean", kp_by_metric, KP_MEAN_NS},
    {"stddev", kp_by_metric, KP_STDDEV_NS},
    {"min", kp_by_metric, KP_MIN_NS},
    {"p50", kp_by_metric, KP_P50_NS},
    {"p99", kp_by_metric, KP_P99_NS},
    {"max", kp_by_metric, KP_MAX_NS},
    {"%wall", kp_by_metric, KP_TOTAL_NS},
    {"name", kp_by_name_at, offsetof(kp_row, name)},
    {0},
};

bool kp_selection_matches(const kp_selection *selection, const kp_name *name) {
  const regex_t *filter = selection->filter;
  if (!filter || !name) {
    return !filter;
  }
  return regexec(filter, name->text, 0, NULL, 0) == 0 ||
         (name->brief != name->text && regexec(filter, name->brief, 0, NULL, 0) == 0);
}

void kp_select(kp_chain *rows, kp_arena *arena, const kp_selection *selection,
               const size_t *name_offsets, const kp_sort_key *keys) {
  kp_entry *entry = rows->first;
  *rows = (kp_chain){0};
  for (kp_entry *next; entry; entry = next) {
    next = entry->next;
    bool wanted = false;
    for (const size_t *offset = name_offsets; *offset && !wanted; offset++) {
      wanted = kp_selection_matches(selection, *(const kp_name **)((char *)entry + *offset));
    }
    if (wanted) {
      kp_chain_append(rows, entry);
    }
  }
  kp_sort(rows, kp_sort_key_named(keys, selection->sort), arena);
}

void kp_select_rows(kp_chain *rows, kp_arena *arena, const kp_selection *selection,
                    const kp_sort_key *keys) {
  kp_select(rows, arena, selection, (const size_t[]){offsetof(kp_row, name), 0}, keys);
}
