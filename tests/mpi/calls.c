// Two ranks make calls of every kind, and check the results. With an argument, they do that
// instead. Usage: calls [uneven | threads | hang | abort | late-abort]
#include "tests/mpi/caller.h"

#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define check(condition) ((condition) ? (void)0 : (perror(#condition), _exit(9)))

static int rank;
static double mine[1000], theirs[1000];

static void point_to_point(void) {
  int peer = 1 - rank;
  for (int i = 0; i < 20; i++) {
    if (i % 2 == rank) {
      MPI_Send(mine, 1000, MPI_DOUBLE, peer, 0, WORLD);
    } else {
      MPI_Recv(theirs, 1000, MPI_DOUBLE, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    }
  }
  MPI_Status status;
  MPI_Sendrecv(&rank, 1, MPI_INT, peer, 5 + rank, &peer, 1, MPI_INT, peer, MPI_ANY_TAG, WORLD,
               &status);
  check(peer == 1 - rank && status.MPI_TAG == 5 + peer);
  MPI_Datatype triple;
  MPI_Type_contiguous(3, MPI_DOUBLE, &triple);
  MPI_Type_commit(&triple);
  MPI_Request requests[3];
  MPI_Status statuses[3];
  MPI_Irecv(theirs, 5, triple, peer, 0, WORLD, &requests[0]);
  MPI_Isend(mine, 5, triple, peer, 0, WORLD, &requests[1]);
  MPI_Isend(mine, 5, triple, MPI_PROC_NULL, 0, WORLD, &requests[2]);
  MPI_Type_free(&triple);
  MPI_Waitall(3, requests, statuses);
  for (int i = 0, flag; i < 10000; i++) {
    MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE);
  }
}

static void collectives(void) {
  int sum = rank + 1;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD);
  check(sum == 3);
  // What MPI ignores may be invalid.
  if (rank == 0) {
    MPI_Gather(MPI_IN_PLACE, 99, MPI_DATATYPE_NULL, theirs, 2, MPI_DOUBLE, 0, WORLD);
  } else {
    MPI_Gather(mine, 2, MPI_DOUBLE, NULL, 99, MPI_DATATYPE_NULL, 0, WORLD);
  }
  MPI_Request request;
  MPI_Ibcast(mine, 3, MPI_DOUBLE, 0, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
}

static void windows_and_files(void) {
  MPI_Win window;
  int *shared;
  // MPICH 4.0 misplaces a window whose size is no multiple of 16.
  MPI_Win_allocate(16, sizeof *shared, MPI_INFO_NULL, WORLD, &shared, &window);
  MPI_Win_fence(0, window);
  MPI_Put(&rank, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  check(*shared == 1 - rank);
  MPI_Win_free(&window);
  MPI_File file;
  check(!MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
  MPI_File_write_at_all(file, 80 * (MPI_Offset)rank, mine, 10, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

// An executable that is not position-independent then makes its own stub the function's address.
int (*volatile barrier_address)(MPI_Comm);

static void all_kinds(void) {
  barrier_address = MPI_Barrier;
  caller_refine(rank ? 400 : 0);
  double start = MPI_Wtime();
  MPI_Barrier(WORLD);
  caller_note_barrier(rank, MPI_Wtime() - start);
  caller_push("exchange");
  point_to_point();
  collectives();
  windows_and_files();
  caller_pop();
}

static void *talk_to_self(void *tag) {
  for (int i = 0, got; i < 1000; i++) {
    MPI_Sendrecv(&i, 1, MPI_INT, 0, *(int *)tag, &got, 1, MPI_INT, 0, *(int *)tag, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    check(got == i);
  }
  return NULL;
}

static void threads(void) {
  pthread_t talkers[3];
  int tags[] = {0, 1, 2};
  for (size_t i = 0; i < 3; i++) {
    check(!pthread_create(&talkers[i], NULL, talk_to_self, &tags[i]));
  }
  for (size_t i = 0; i < 3; i++) {
    pthread_join(talkers[i], NULL);
  }
}

static void hang(void) {
  int sum = 0;
  if (rank == 1) {
    caller_push("halo");
    MPI_Recv(&sum, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD);
}

static void run_calls(const char *what) {
  caller_push("solve");
  if (!*what) {
    all_kinds();
  } else if (strcmp(what, "uneven") == 0) {
    caller_refine(rank ? 600 : 0);
    MPI_Barrier(WORLD);
  } else if (strcmp(what, "threads") == 0) {
    threads();
  } else if (strcmp(what, "hang") == 0) {
    hang();
  }
  caller_pop();
  if (strcmp(what, "late-abort") == 0) {
    caller_finalize();
  }
  if (strstr(what, "abort")) {
    MPI_Barrier(WORLD);
    if (rank == 1) {
      MPI_Abort(WORLD, 42);
    }
    pause();
  }
}

// As a module, it is loaded once the tool has started.
int main(int argc, char **argv) {
  int level;
  MPI_Init_thread(NULL, NULL, argc > 1 && *argv[1] == 't' ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &level);
  MPI_Comm_rank(WORLD, &rank);
#ifndef AS_MODULE
  caller_start();
#endif
  run_calls(argc > 1 ? argv[1] : "");
  caller_finalize();
  return MPI_Finalize();
}
