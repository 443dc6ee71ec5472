// The head of a run's summary, on stderr: the headline, the findings and the top kernels.
#pragma once

#include "cli/run/notes.h"

// There must be at least one summary. Those of a job's ranks are merged; of separate runs, the last
// is shown.
void kp_head_print(kp_run_notes *notes);
