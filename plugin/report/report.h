// The one way out, for every ending: collect the threads, pack, derive, and write the files.
#pragma once

#include "common/model/profile.h"

enum {
  KP_REPORT_LOCK_PATIENCE_MS = 20000
};

// One report at a time. False if the wait is in vain, or this thread is writing one already.
bool kp_report_lock(unsigned patience_ms);
void kp_report_unlock(void);

// With the lock held. Replaces any earlier report, unless that was the one at finalize. With
// KP_STATUS_SIGNAL it is safe in a signal handler, and waits for nothing for long.
void kp_report_write(kp_status status, int signal_number);
