// The Kokkos side of the programs that call a real MPI, in C, C++ and Fortran.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

void caller_start(void);
void caller_finalize(void);
void caller_push(const char *region);
void caller_pop(void);
// Sleeps for this long, in a region named "refine".
void caller_refine(int ms);
// Writes own-r<rank>.json, with what the program's own timer read around its barrier.
void caller_note_barrier(int rank, double seconds);

#ifdef __cplusplus
}
#endif
