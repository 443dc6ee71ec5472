// Families of labels in a view.
#pragma once

#include "cli/views/selection.h"
#include "common/model/profile.h"

// The folded profile. A member stays by itself if the filter asks for it and not for its family.
kp_profile *kp_fold_for_selection(kp_profile *profile, const kp_selection *selection);
