// The finding about time outside kernels.
#include "common/model/balance.h"
#include "common/text/parts.h"

double kp_text_outside(kp_out *out, const kp_profile *profile) {
  const kp_run *run = &profile->run;
  const kp_gap *gap = (const kp_gap *)profile->gaps.rows.first;
  // The tool's own time lies in the gaps, and all of it may lie in this one. So do the
  // kernels that KP_FILTER left out, for a time that is not known.
  // So does any wait for other ranks.
  double waiting_ns = kp_text_waiting_ns(profile);
  if (!gap || kp_text_is_stuck_or_aborted(profile) || kp_text_mpi_aside_ns(profile) > 0 ||
      run->kernel_threads != 1 || run->launch_times || run->filtered_launches > 0 ||
      gap->total_ns - run->overhead_ns - waiting_ns <
          fmax(0.3 * run->summed_wall_ns, KP_NOTICEABLE_NS)) {
    return 0;
  }
  bool has_mpi = kp_profile_has_mpi(profile);
  double ns = gap->total_ns - (has_mpi ? waiting_ns : 0);
  kp_out_format(out, "%s%s%s (%s%%) passes outside kernels%s between ", has_mpi ? "At least " : "",
                kp_figure_ns(ns).text, kp_text_over_ranks(profile),
                kp_figure_percent(ns, run->summed_wall_ns).text, has_mpi ? " and MPI" : "");
  if (gap->key.after) {
    kp_text_quote(out, gap->key.after->brief);
  }
  kp_out_format(out, "%s and %s", gap->key.after ? "" : "the start",
                gap->key.before ? "" : "the end");
  if (gap->key.before) {
    kp_text_quote(out, gap->key.before->brief);
  }
  kp_out_text(out, has_mpi ? ". Look there for serial code or I/O."
                           : ". Look there for serial code, I/O or waiting.");
  return ns;
}
