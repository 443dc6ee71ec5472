// The text that kokkos-tools' kp_reader prints. Scripts match its words, spaces and rules, and
// some want "Regions:" on the first line, so the legend that newer versions put there is left out.
#include "cli/export/export.h"
#include "cli/export/timer.h"
#include "common/base/escape.h"

#include <stdio.h>

#define RULE "\n-------------------------------------------------------------------------\n"

static const char *type_of(kp_kind kind) {
  switch (kind) {
  case KP_REDUCE:
    return "(ParRed)";
  case KP_SCAN:
    return "(ParScan)";
  case KP_REGION:
    return "(REGION)";
  default:
    return "(ParFor)";
  }
}

static void put_entries(kp_out *out, const kp_timer_view *view, kp_sequence entries) {
  KP_EACH (const kp_timer_entry, entry, entries) {
    kp_out_text(out, "- ");
    kp_escape(out, entry->key.name->text, strlen(entry->key.name->text));
    double total_ns = entry->metrics[KP_TOTAL_NS];
    char line[512];
    (void)snprintf(line, sizeof line, "\n %-10s %f %.0f %f %f %f\n", type_of(entry->kind),
                   total_ns / 1e9, entry->metrics[KP_CALLS], kp_timer_ns_per_call(entry) / 1e9,
                   kp_timer_percent(total_ns, view->kernel_ns),
                   kp_timer_percent(total_ns, view->wall_ns));
    kp_out_text(out, line);
  }
}

static void put_total(kp_out *out, const char *title, double value, int decimals,
                      const char *unit) {
  char line[256];
  (void)snprintf(line, sizeof line, "%-55s%20.*f%s\n", title, decimals, value, unit);
  kp_out_text(out, line);
}

void kp_export_kp_reader(kp_out *out, kp_profile *profile, kp_export_options options) {
  (void)options;
  kp_timer_view view = kp_timer_view_of(profile);
  kp_out_text(out, "Regions: \n\n");
  put_entries(out, &view, view.regions.rows);
  kp_out_text(out, RULE "Kernels: \n\n");
  put_entries(out, &view, view.kernels.rows);
  kp_out_text(out, RULE "Summary:\n\n");
  put_total(out, "Total Execution Time (incl. Kokkos + non-Kokkos):", view.wall_ns / 1e9, 5,
            " seconds");
  put_total(out, "Total Time in Kokkos kernels:", view.kernel_ns / 1e9, 5, " seconds");
  put_total(out, "   -> Time outside Kokkos kernels:", view.outside_ns / 1e9, 5, " seconds");
  put_total(out,
            "   -> Percentage in Kokkos kernels:", kp_timer_percent(view.kernel_ns, view.wall_ns),
            2, " %");
  put_total(out, "Total Calls to Kokkos Kernels:", view.launches, 0, "");
  kp_out_text(out, RULE);
}
