// The views of kp report. A view sorts and prunes the profile in place, and then prints it with
// the summary's tables. The limit on rows is the display's.
#pragma once

#include "cli/views/order.h"
#include "common/text/parts.h"

#include <regex.h>

typedef struct {
  const char *sort;      // One of the view's keys, or NULL for its usual order.
  const regex_t *filter; // May be NULL.
} kp_selection;

enum {
  KP_MOST_KEY_LISTS = 3
};

typedef struct {
  const char *name;
  const char *if_empty;
  const kp_sort_key *keys[KP_MOST_KEY_LISTS + 1]; // A list for each type of row; then NULL.
  // Returns false if it had nothing to show.
  bool (*write)(kp_out *out, kp_profile *profile, const kp_selection *selection);
} kp_view;

extern const kp_view kp_kernels_view, kp_tree_view, kp_bottom_up_view, kp_gaps_view, kp_memory_view,
    kp_copies_view, kp_ranks_view;

// Tries the whole name and the short one. NULL matches only where there is no filter.
bool kp_selection_matches(const kp_selection *selection, const kp_name *name);

// Leaves the rows with a matching name at one of `name_offsets`, which ends with 0, and sorts
// them if the selection's column is among `keys`.
void kp_select(kp_sequence *rows, const kp_selection *selection, const size_t *name_offsets,
               const kp_sort_key *keys);
// The same for a flat table of kp_row.
void kp_select_rows(kp_sequence *rows, const kp_selection *selection, const kp_sort_key *keys);
