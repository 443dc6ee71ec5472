// An error handler throws through MPI and the tool, and the program goes on.
#include "tests/mpi/caller.h"

#include <mpi.h>
#include <stdexcept>

// NOLINTNEXTLINE(cert-dcl50-cpp): the signature is MPI's.
static void throw_error(MPI_Comm * /*comm*/, int * /*code*/, ...) {
  throw std::runtime_error("MPI failed");
}

static __attribute__((noinline)) int barrier_in_a_helper() {
  return MPI_Barrier(MPI_COMM_WORLD) + 1;
}

int main() {
  MPI_Init(nullptr, nullptr);
  caller_start();
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(throw_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  int caught = 0;
  for (int i = 0; i < 3; i++) {
    try {
      MPI_Send(&i, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    } catch (const std::runtime_error &) {
      caught += barrier_in_a_helper();
    }
  }
  caller_finalize();
  MPI_Finalize();
  return caught == 3 ? 0 : 9;
}
