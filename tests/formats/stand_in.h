// A stand-in for a Kokkos program: it loads the tool that the variable STAND_IN_VARIABLE names, and
// fills every table of a profile, with labels that would break a careless format.
#pragma once

// `ending` is "finalize", "crash", "wait" (for a signal), "kill", or a status to exit with.
// With "count" it exits with the number of SIGRTMINs that came before SIGRTMIN + 1.
int stand_in_run(const char *ending);
