#include "common/base/launcher.h"

#include "common/base/compiler.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// Slurm comes last: under mpirun inside an allocation its rank is wrong.
static const struct {
  const char *rank, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PALS_RANKID", "PMI_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"},
    {"ALPS_APP_PE", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_NTASKS"},
};

int kp_launcher_number(const char *variable) {
  const char *text = getenv(variable);
  if (!text || !kp_is_digit(*text)) {
    return -1;
  }
  char *end;
  long value = strtol(text, &end, 10);
  return *end || value > INT_MAX ? -1 : (int)value;
}

// Open MPI 4, in a program started without a launcher, sets PMIX_RANK but no size.
static bool is_singleton(void) {
  const char *started_as = getenv("OMPI_MCA_ess");
  return started_as && strcmp(started_as, "singleton") == 0;
}

kp_placement kp_launcher_placement(void) {
  const kp_placement alone = {-1, 1};
  if (is_singleton()) {
    return alone;
  }
  for (size_t i = 0; i < KP_COUNT(launchers); i++) {
    int rank = kp_launcher_number(launchers[i].rank);
    if (rank >= 0) {
      int size = kp_launcher_number(launchers[i].size);
      return (kp_placement){rank, size > rank ? size : -1};
    }
  }
  return alone;
}
