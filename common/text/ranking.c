#include "common/text/ranking.h"

#include "common/base/figure.h"
#include "common/base/out.h"

enum {
  FENCES
};

static const struct {
  const char *title;
  bool per_view; // Each View has a kernel name of its own.
  const char *prefixes[3];
} chores[KP_CHORE_COUNT] = {
    [FENCES] = {"Fences", false, {NULL}},
    {"View initialisation", true, {"Kokkos::View::initialization"}},
    {"View destruction", true, {"Kokkos::View::destruction"}},
    {"View fills", false, {"Kokkos::ViewFill-"}},
    {"View copies", false, {"Kokkos::ViewCopy-", "Kokkos::Impl::host_space_deepcopy"}},
    {"ScatterView resets and sums", false, {"Kokkos::ScatterView::"}},
};

kp_group kp_group_of(const kp_row *row) {
  kp_group group = {.members = 1, .first = row, .weight_ns = kp_metrics_weight(row->metrics)};
  memcpy(group.metrics, row->metrics, sizeof group.metrics);
  return group;
}

void kp_group_merge(kp_group *into, const kp_group *from) {
  if (!into->members) {
    *into = *from;
    return;
  }
  into->members += from->members;
  into->weight_ns += from->weight_ns;
  into->mixed_devices |= from->mixed_devices || from->first->device != into->first->device;
  kp_metrics_merge(into->metrics, from->metrics);
  kp_metrics_derive(into->metrics, &(kp_histogram){0});
}

// KP_CHORE_COUNT for a row of the program's own.
static size_t chore_of(const kp_row *row) {
  if (!kp_kind_is_kernel(row->kind)) {
    return row->kind == KP_FENCE ? FENCES : KP_CHORE_COUNT;
  }
  size_t chore = 0;
  for (; chore < KP_CHORE_COUNT; chore++) {
    for (const char *const *prefix = chores[chore].prefixes; *prefix; prefix++) {
      if (kp_starts_with(row->name->text, *prefix)) {
        return chore;
      }
    }
  }
  return chore;
}

static const kp_row *own_row_from(const kp_entry *entry) {
  while (entry && chore_of((const kp_row *)entry) != KP_CHORE_COUNT) {
    entry = entry->next;
  }
  return (const kp_row *)entry;
}

kp_ranking kp_ranking_of(kp_chain rows) {
  kp_ranking ranking = {.next_own = own_row_from(rows.first)};
  KP_EACH (const kp_row, row, rows) {
    size_t chore = chore_of(row);
    if (chore != KP_CHORE_COUNT) {
      kp_group one = kp_group_of(row);
      kp_group_merge(&ranking.chores[chore], &one);
    }
  }
  return ranking;
}

bool kp_ranking_next(kp_ranking *ranking, kp_ranked *next) {
  const kp_row *own = ranking->next_own;
  double longest_ns = own ? kp_metrics_weight(own->metrics) : -1;
  size_t chore = KP_CHORE_COUNT;
  for (size_t i = 0; i < KP_CHORE_COUNT; i++) {
    if (ranking->chores[i].members && ranking->chores[i].weight_ns > longest_ns) {
      longest_ns = ranking->chores[i].weight_ns;
      chore = i;
    }
  }
  kp_out title = kp_out_over(next->chore_title, sizeof next->chore_title);
  if (chore == KP_CHORE_COUNT) {
    if (own) {
      next->group = kp_group_of(own);
      ranking->next_own = own_row_from(own->entry.next);
    }
    return own;
  }
  next->group = ranking->chores[chore];
  ranking->chores[chore].members = 0;
  kp_out_text(&title, chores[chore].title);
  if (chores[chore].per_view) {
    double views = (double)next->group.members;
    kp_out_format(&title, " (%s View%s)", kp_figure_count(views).text, kp_plural(views));
  }
  kp_out_string(&title);
  return true;
}
