// Prints the least that two calls of MPI take, in nanoseconds, with a tool and past it; and what
// reading the cycle counter twice takes. They take turns. Usage: mpi_call TOOL.so
#include "plugin/sys/clock.h"
#include "tests/bench/rounds.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

enum {
  CALLS = 2000
};

#define KEEP_BEST(best, call)                                                                      \
  do {                                                                                             \
    double start_ns = now_ns();                                                                    \
    for (int i = 0; i < CALLS; i++) {                                                              \
      call;                                                                                        \
    }                                                                                              \
    (best) = best_of(best, (now_ns() - start_ns) / CALLS);                                         \
  } while (0)

int main(int argc, char **argv) {
  // No tool sees a call through these.
  void *addresses[] = {dlsym(RTLD_DEFAULT, "PMPI_Test"), dlsym(RTLD_DEFAULT, "PMPI_Allreduce")};
  __typeof__(&MPI_Test) bare_test;
  __typeof__(&MPI_Allreduce) bare_allreduce;
  memcpy(&bare_test, &addresses[0], sizeof bare_test);
  memcpy(&bare_allreduce, &addresses[1], sizeof bare_allreduce);
  kokkos_tool tool;
  MPI_Init(NULL, NULL);
  if (argc != 2 || !tool_load(&tool, argv[1])) {
    return 2;
  }
  tool_start(&tool, NULL);
  tool.push("solve");
  double ns[5] = {0};
  MPI_Request request = MPI_REQUEST_NULL;
  int values[2] = {0};
  for (int round = 0; round < 4 * ROUNDS; round++) {
    volatile uint64_t cycles;
    KEEP_BEST(ns[0], (cycles = kp_clock_cycles(), cycles = kp_clock_cycles() - cycles));
    KEEP_BEST(ns[1], bare_test(&request, values, MPI_STATUS_IGNORE));
    KEEP_BEST(ns[2], MPI_Test(&request, values, MPI_STATUS_IGNORE));
    KEEP_BEST(ns[3], bare_allreduce(values, values + 1, 1, MPI_INT, MPI_MAX, MPI_COMM_SELF));
    KEEP_BEST(ns[4], MPI_Allreduce(values, values + 1, 1, MPI_INT, MPI_MAX, MPI_COMM_SELF));
  }
  printf("calls %f %f %f\n", ns[0], ns[2] - ns[1], ns[4] - ns[3]);
  tool.pop();
  tool.finalize();
  return MPI_Finalize();
}
