#include "cli/views/view.h"

bool kp_selection_matches(const kp_selection *selection, const kp_name *name) {
  const regex_t *filter = selection->filter;
  if (!filter || !name) {
    return !filter;
  }
  return regexec(filter, name->text, 0, NULL, 0) == 0 ||
         (name->brief != name->text && regexec(filter, name->brief, 0, NULL, 0) == 0);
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
