// The summary: a profile as text, with what matters most at the top.
#pragma once

#include "common/base/out.h"
#include "common/model/profile.h"
#include "common/text/findings.h"

// The profile must be complete. Sets the briefs of its names.
void kp_summary_write(kp_out *out, kp_profile *profile);

// Calls `visit` for each thing that changes how the figures should be read, as the headline says
// it.
void kp_summary_visit_caveats(const kp_profile *profile, kp_finding_visitor *visit, void *context);

// One escaped line on how a run that was not finalized stands, and what was in flight.
void kp_summary_describe_ending(kp_out *out, const kp_run *run);
