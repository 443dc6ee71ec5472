// The timed rows of a folded profile.
#pragma once

#include "common/model/profile.h"

// Replaces the rows of `folded`, which has its ranks and leads each member's name to its family.
void kp_fold_rows(kp_profile *folded, const kp_rows *members);
