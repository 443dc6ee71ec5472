// The one way out: collect the threads, pack, derive, and write the summary and the profile.
#pragma once

#include "common/model/profile.h"

void kp_report_write(kp_status status);
