// KP_MPI_CALLS: keeps the wrappers in place, and puts what they measured into the profile.
#include "plugin/core/probe.h"
#include "plugin/options/options.h"
#include "plugin/probes/mpi/hooks.h"
#include "plugin/sys/process.h"
#include "plugin/sys/warnings.h"

static bool has_missed_calls;

static bool start(unsigned index) {
  (void)index;
  kp_mpi_hooks_update();
  return true;
}

static void flush(kp_status status) {
  if (status <= KP_STATUS_MPI_FINALIZE && kp_mpi_hooks_update()) {
    has_missed_calls = true;
    kp_warn(KP_WARN_MPI_CALLS,
            "a library that calls MPI was loaded unseen, and its calls were not timed.");
  }
}

static void collect_node(kp_collection *c, const kp_node *node, bool is_open, double *metrics) {
  (void)c, (void)is_open;
  if (kp_node_kind(node) == KP_MPI && !kp_node_is_other(node) && KP_PEEK(kp_mpi_spoken) &&
      kp_mpi_functions[kp_node_device(node)].count) {
    metrics[KP_MESSAGE_BYTES] = (double)KP_PEEK(node->copied_bytes);
  }
}

static void collect(kp_collection *c) {
  kp_run *run = &c->profile->run;
  const char *obstacle = kp_options.mpi_calls ? kp_mpi_hooks_obstacle(c->profile->rows.mpi.first)
                                              : "KP_MPI_CALLS is off";
  if (!obstacle && has_missed_calls && !c->profile->rows.mpi.first) {
    obstacle = "the code that calls MPI was loaded unseen";
  }
  if (!obstacle) {
    run->mpi_ns = c->leaf_ns;
  } else if (kp_mpi_hooks_see_mpi() || kp_process.rank >= 0) {
    run->mpi_untimed = obstacle;
  }
}

const kp_probe kp_mpi_probe = {
    .start = start, .flush = flush, .collect_node = collect_node, .collect = collect};
