// KP_MPI_CALLS: keeps the wrappers in place, and puts what they measured into the profile.
#include "plugin/core/probe.h"
#include "plugin/options/options.h"
#include "plugin/probes/mpi/hooks.h"
#include "plugin/sys/process.h"

static bool start(unsigned index) {
  (void)index;
  kp_mpi_hooks_update(false);
  return true;
}

// Not on a worker, for which a thread that holds the loader's lock may be waiting.
static uint64_t tick(const kp_recorder *recorder, uint64_t now) {
  (void)now;
  if (!recorder->number) {
    kp_mpi_hooks_update(true);
  }
  return UINT64_MAX;
}

static void flush(kp_status status) {
  if (status <= KP_STATUS_MPI_FINALIZE) {
    kp_mpi_hooks_update(true);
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
  if (!obstacle) {
    run->mpi_ns = c->leaf_ns;
  } else if (kp_mpi_hooks_see_mpi() || kp_process.rank >= 0) {
    run->mpi_untimed = obstacle;
  }
}

const kp_probe kp_mpi_probe = {
    .start = start, .tick = tick, .flush = flush, .collect_node = collect_node, .collect = collect};
