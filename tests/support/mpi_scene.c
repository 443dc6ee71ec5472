// A module that plays one rank of a job on the stand-in MPI. All ranks take a second.
#include "tests/support/scenario.h"
#include "tests/support/stand_in_mpi.h"

#include <dlfcn.h>

#define MS UINT64_C(1000000)

static uint64_t wait_ms;

static void wait_for_others(void) {
  advance(wait_ms * MS);
}

void poll_mpi(void);
void poll_mpi(void) {
  wait_ms = 0;
  MPI_Test(NULL, NULL, NULL);
}

void play_mpi_scene(uint64_t host_ms, const char *region, bool aborts);
void play_mpi_scene(uint64_t host_ms, const char *region, bool aborts) {
  // Only a caller in this module finds it, so no hook has come between.
  require(dlsym(RTLD_DEFAULT, "PMPI_Initialized"));
  inside_mpi = wait_for_others;
  tool.push("solve");
  kernel("even", 200 * MS);
  wait_ms = 50;
  MPI_Send(NULL, 1024, 8, 0, 0, 0);
  tool.push(region);
  advance(host_ms * MS);
  wait_ms = 750 - host_ms;
  MPI_Barrier(0);
  if (aborts) {
    MPI_Abort(0, 7);
  }
  tool.pop();
  tool.pop();
}
