// A library that looks like an MPI, names itself as FOREIGN_MPI says, and aborts if it is used.
// With ANSWERING, it has Open MPI's handles, and says that this is rank 5 of 8.
#include <stdio.h>
#include <stdlib.h>

#define UNUSABLE(name)                                                                             \
  void PMPI_##name(void);                                                                          \
  void PMPI_##name(void) {                                                                         \
    abort();                                                                                       \
  }

#ifdef ANSWERING
char ompi_mpi_comm_world, ompi_mpi_comm_self, ompi_mpi_byte, ompi_mpi_errors_return;

#define ANSWER(name, parameters, value)                                                            \
  int PMPI_##name parameters;                                                                      \
  int PMPI_##name parameters {                                                                     \
    *answer = (value);                                                                             \
    return 0;                                                                                      \
  }

ANSWER(Initialized, (int *answer), 1)
ANSWER(Finalized, (int *answer), 0)
ANSWER(Comm_rank, (const char *comm, int *answer), comm == &ompi_mpi_comm_world ? 5 : 0)
ANSWER(Comm_size, (const char *comm, int *answer), comm == &ompi_mpi_comm_world ? 8 : 1)
#else
UNUSABLE(Initialized)
UNUSABLE(Finalized)
UNUSABLE(Comm_rank)
UNUSABLE(Comm_size)
#endif
#ifndef STUB
UNUSABLE(Comm_dup)
UNUSABLE(Comm_free)
UNUSABLE(Comm_set_errhandler)
UNUSABLE(Comm_create_keyval)
UNUSABLE(Comm_set_attr)
UNUSABLE(Send)
UNUSABLE(Recv)
#endif

int PMPI_Get_library_version(char *version, int *bytes);
int PMPI_Get_library_version(char *version, int *bytes) {
  const char *name = getenv("FOREIGN_MPI");
  *bytes = snprintf(version, 256, "%s\nand more", name ? name : "");
  return 0;
}
