#include "common/text/ranking.h"

#include "common/base/figure.h"
#include "common/base/out.h"
#include "common/model/spread_sums.h"

enum {
  FENCES
};

static const struct {
  const char *title;
  bool per_view; // Each View has a kernel name of its own.
  const char *prefixes[4];
} builtins[KP_BUILTIN_COUNT] = {
    [FENCES] = {"Fences", false, {NULL}},
    {"View initialisation", true, {"Kokkos::View::initialization"}},
    {"View destruction", true, {"Kokkos::View::destruction"}},
    {"View fills",
     false,
     {"Kokkos::ViewFill-", "Kokkos::ZeroMemset", "Kokkos::Impl::hostspace_parallel_zeromemset"}},
    {"View copies", false, {"Kokkos::ViewCopy-", "Kokkos::Impl::host_space_deepcopy"}},
    {"ScatterView resets and sums", false, {"Kokkos::ScatterView::"}},
};

kp_group kp_group_of(const kp_row *row) {
  kp_group group = {.members = 1, .first = row, .weight_ns = kp_metrics_weight(row->metrics)};
  memcpy(group.metrics, row->metrics, sizeof group.metrics);
  return group;
}

void kp_group_merge(kp_group *into, kp_group from) {
  if (!into->members) {
    *into = from;
    return;
  }
  into->members += from.members;
  into->weight_ns += from.weight_ns;
  into->mixed_devices |= from.mixed_devices || from.first->device != into->first->device;
  kp_metrics_merge(into->metrics, from.metrics);
  kp_metrics_derive(into->metrics, &(kp_histogram){0});
}

// KP_BUILTIN_COUNT for a row of the program's own.
static size_t builtin_of(const kp_row *row) {
  if (!kp_kind_is_kernel(row->kind)) {
    return row->kind == KP_FENCE ? FENCES : KP_BUILTIN_COUNT;
  }
  size_t builtin = 0;
  while (builtin < KP_BUILTIN_COUNT &&
         !kp_prefix_bytes(row->name->text, builtins[builtin].prefixes)) {
    builtin++;
  }
  return builtin;
}

static const kp_row *own_row_from(const kp_entry *entry) {
  while (entry && builtin_of((const kp_row *)entry) != KP_BUILTIN_COUNT) {
    entry = entry->next;
  }
  return (const kp_row *)entry;
}

kp_ranking kp_ranking_of(kp_sequence rows) {
  kp_ranking ranking = {.next_own = own_row_from(rows.first)};
  KP_EACH (const kp_row, row, rows) {
    size_t builtin = builtin_of(row);
    if (builtin != KP_BUILTIN_COUNT) {
      kp_group_merge(&ranking.builtins[builtin], kp_group_of(row));
      ranking.labels[builtin] += row->name->seen ? 0 : KP_MAX(row->name->members, 1);
      row->name->seen = true;
    }
  }
  KP_EACH (const kp_row, row, rows) {
    row->name->seen = false;
  }
  return ranking;
}

kp_ranking kp_ranking_over_ranks(const kp_profile *profile, kp_sequence rows) {
  kp_ranking ranking = kp_ranking_of(rows);
  kp_spread_sums sums = {.profile = profile};
  KP_EACH (const kp_row, row, rows) {
    size_t builtin = builtin_of(row);
    if (builtin != KP_BUILTIN_COUNT) {
      kp_spread_sums_add(&sums, ranking.builtins[builtin].metrics + KP_SPREAD,
                         row->metrics + KP_SPREAD);
    }
  }
  kp_spread_sums_settle(&sums);
  for (size_t i = 0; i < KP_BUILTIN_COUNT; i++) {
    ranking.builtins[i].weight_ns = kp_metrics_weight(ranking.builtins[i].metrics);
  }
  return ranking;
}

bool kp_ranking_next(kp_ranking *ranking, kp_ranked *next) {
  const kp_row *own = ranking->next_own;
  double longest_ns = own ? kp_metrics_weight(own->metrics) : -1;
  size_t builtin = KP_BUILTIN_COUNT;
  for (size_t i = 0; i < KP_BUILTIN_COUNT; i++) {
    if (ranking->builtins[i].members && ranking->builtins[i].weight_ns > longest_ns) {
      longest_ns = ranking->builtins[i].weight_ns;
      builtin = i;
    }
  }
  kp_out title = kp_out_over(next->builtin_title, sizeof next->builtin_title);
  if (builtin == KP_BUILTIN_COUNT) {
    if (own) {
      next->group = kp_group_of(own);
      ranking->next_own = own_row_from(own->entry.next);
    }
    return own;
  }
  next->group = ranking->builtins[builtin];
  ranking->builtins[builtin].members = 0;
  kp_out_text(&title, builtins[builtin].title);
  if (builtins[builtin].per_view) {
    double views = (double)ranking->labels[builtin];
    kp_out_format(&title, " (%s View%s)", kp_figure_count(views).text, kp_plural(views));
  }
  kp_out_string(&title);
  return true;
}

bool kp_rows_have_namesakes(kp_sequence rows, size_t most) {
  bool found = false;
  size_t count = 0;
  KP_EACH (const kp_row, row, rows) {
    found |= count++ < most && row->name->seen;
    row->name->seen = true;
  }
  KP_EACH (const kp_row, row, rows) {
    row->name->seen = false;
  }
  return found;
}
