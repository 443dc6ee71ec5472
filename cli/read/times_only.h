// Reading a profile for its totals alone, in a third of the time.
#pragma once

#include "cli/read/reader.h"

// Like kp_profile_read, but the profile may lack all that is about memory, and all figures of a row
// but its calls and totals. Faults in those parts of the file may go unnoticed.
bool kp_profile_read_times(kp_profile *profile, FILE *file, kp_problem *problem);
