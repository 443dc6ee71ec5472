#include "tests/mpi/launch.h"

#include <stdio.h>

const char *launcher, *flavour;

outcome run_with_mpi(const char *line, const char *setting, const char *another) {
  return run_program(WITH("sh", "-c", line),
                     WITH("OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                          "OMPI_MCA_rmaps_base_oversubscribe=1",
                          "OMPI_MCA_hwloc_base_binding_policy=none",
                          "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
                          // All ranks are on this host, and probing for networks takes long.
                          "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "UCX_TLS=self,sm",
                          "UCX_LOG_LEVEL=error", "OMP_NUM_THREADS=1", "OMP_PROC_BIND=false",
                          "KP_LOG=off", "KP_SNAPSHOT=off", "KP_MPI=on", setting, another));
}

outcome launch(unsigned ranks, const char *command, const char *setting, const char *another) {
  char line[4096];
  (void)snprintf(line, sizeof line, "LAUNCHER_PID=$$ exec %s -n %u %s", launcher, ranks, command);
  return run_with_mpi(line, setting, another);
}

outcome job_to_any_end(unsigned ranks, const char *steps, const char *setting,
                       const char *another) {
  char command[2048];
  (void)snprintf(command, sizeof command, "'%s/program_%s' %s", KP_PROGRAMS, flavour, steps);
  return launch(ranks, command, setting, another);
}

outcome ended_well(outcome o) {
  if (o.status) {
    (void)fprintf(stderr, "%s%s", o.out, o.err);
  }
  assert_int_equal(o.status, 0);
  return o;
}

outcome job(unsigned ranks, const char *steps, const char *setting) {
  return ended_well(job_to_any_end(ranks, steps, setting, NULL));
}
