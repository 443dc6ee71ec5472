#include "cli/export/timer.h"

#include "common/text/parts.h"

static double total_of(const void *entry) {
  return ((const kp_timer_entry *)entry)->metrics[KP_TOTAL_NS];
}

static void gather(kp_list *entries, kp_arena *arena, kp_sequence rows) {
  KP_EACH (const kp_row, row, rows) {
    size_t known = kp_list_count(entries);
    kp_timer_entry *entry = KP_LIST_ROW(kp_timer_entry, entries, arena, row->name);
    if (!entry) {
      return;
    }
    if (kp_list_count(entries) > known) {
      entry->kind = row->kind;
      kp_metrics_clear(entry->metrics);
    }
    kp_metrics_merge(entry->metrics, row->metrics);
  }
  kp_sequence_sort(&entries->rows, total_of);
}

kp_timer_view kp_timer_view_of(const kp_profile *profile) {
  kp_timer_view view = {.wall_ns = profile->run.summed_wall_ns,
                        .launches = kp_text_launches(profile)};
  gather(&view.kernels, profile->arena, profile->rows.kernels);
  gather(&view.regions, profile->arena, profile->rows.regions);
  KP_EACH (const kp_timer_entry, entry, view.kernels.rows) {
    view.kernel_ns += total_of(entry);
  }
  // The run's own figure does not count twice what nests or overlaps.
  if (!isnan(profile->run.kernel_ns)) {
    view.kernel_ns = profile->run.kernel_ns;
  }
  view.outside_ns = fmax(view.wall_ns - view.kernel_ns, 0);
  view.is_estimated = kp_text_has_estimates(profile->rows.kernels);
  return view;
}
