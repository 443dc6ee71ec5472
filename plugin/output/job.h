// The process's place in its MPI job. With KP_MPI=on, the ranks' profiles become one inside
// MPI_Finalize; without it, nothing here sends a message.
#pragma once

#include <stdbool.h>

// Looks for the program's MPI until it is found. One thread at a time.
void kp_job_find_mpi(void);
// Takes the rank and the size from that MPI, once it is running.
void kp_job_ask_rank(void);

// Has `hook` called at the start of MPI_Finalize, if MPI is running now. MPI calls the hooks of the
// program and of the tool in the reverse order of attaching, and each may run collectives, so this
// must come at the same point on every rank. Sends no message.
void kp_job_attach(void (*hook)(void));
// Whether the hook is attached, and yet to be called.
bool kp_job_is_waiting(void);
// When the last chance to attach has gone, or for the hook to be called: says why each rank keeps
// its own profile.
void kp_job_explain(void);

// From the hook, on every rank: reduces the profile that the report holds.
void kp_job_reduce(void);
