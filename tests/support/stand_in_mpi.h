// A library that looks like an MPICH that was never initialised, for tests with exact times. A
// type's handle is its size.
#pragma once

#include <stdint.h>

// Runs inside each call but MPI_Abort, which exits with its code. May be NULL.
extern void (*inside_mpi)(void);

int MPI_Init(int *argc, char ***argv);
int MPI_Barrier(int comm);
int MPI_Test(int *request, int *flag, void *status);
// Fails for type 0, as asking for that type's size does.
int MPI_Send(const void *data, int count, int type, int peer, int tag, int comm);
int MPI_Send_c(const void *data, int64_t count, int type, int peer, int tag, int comm);
// Returns the sum of its arguments, each times its place.
int MPI_Rget_accumulate(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k,
                        int l, int m);
int MPI_Abort(int comm, int code);
