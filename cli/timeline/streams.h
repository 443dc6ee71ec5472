// A track for each stream of each GPU.
#pragma once

#include "cli/timeline/events.h"

// Takes a KP_RECORD_WORK_NAME or a KP_RECORD_WORK. False if it is damaged, or without memory.
bool kp_streams_take(kp_conversion *c, const kp_timeline_record *record);
