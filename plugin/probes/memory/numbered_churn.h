// Churn under a new label each time, as in "buffer_17": only the family is allocated again.
#pragma once

#include "common/model/profile.h"
#include "plugin/probes/memory/ledger.h"

// Zeroed but for the profile and the rate, it is empty.
typedef struct {
  kp_profile *profile;
  double ns_per_tick;
  kp_list families;
} kp_numbered_churn;

// For a site whose label has no churn of its own.
void kp_numbered_churn_note(kp_numbered_churn *churn, const kp_ledger_site *site);
// Adds a row to the profile's churn for each family that has any.
void kp_numbered_churn_finish(kp_numbered_churn *churn);
