// Jobs under a real launcher, with KP_MPI=on and the trace off unless a setting says otherwise.
#pragma once

#include "tests/support/run.h"

extern const char *launcher, *flavour;

// Settings are as for WITH, and may be NULL.
outcome run_with_mpi(const char *line, const char *setting, const char *another);
outcome launch(unsigned ranks, const char *command, const char *setting, const char *another);
// `steps` are those of program.c.
outcome job_to_any_end(unsigned ranks, const char *steps, const char *setting, const char *another);
outcome job(unsigned ranks, const char *steps, const char *setting);
outcome ended_well(outcome o);
