// A library that looks like an MPI, names itself as FOREIGN_MPI says, and aborts if it is used.
#include <stdio.h>
#include <stdlib.h>

#define UNUSABLE(name)                                                                             \
  void PMPI_##name(void);                                                                          \
  void PMPI_##name(void) {                                                                         \
    abort();                                                                                       \
  }

UNUSABLE(Initialized)
#ifndef STUB
UNUSABLE(Finalized)
UNUSABLE(Comm_rank)
UNUSABLE(Comm_size)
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
