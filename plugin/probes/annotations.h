// Events without a duration, which are rare enough to share one lock: metadata, marks and
// DualView activity. The environment is noted here too.
#pragma once

#include "common/model/profile.h"

// Keeps OMP_*, KOKKOS_* and KP_* only: other variables may hold secrets.
void kp_notes_environment(void);
void kp_notes_metadata(const char *key, const char *value);
void kp_notes_mark(const char *label);
void kp_notes_dual_view(const char *label, kp_dual_view_action action);

void kp_notes_collect(kp_profile *profile);
