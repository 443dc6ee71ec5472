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

// The rest take the lock themselves.
void kp_report_end(kp_status status);
// Writes the files without a word, in case no better report follows.
void kp_report_in_case(kp_status status);

// For the reduction over ranks. While a profile is held, it is what any ending writes.
void kp_report_hold(kp_status status);
// NULL if there is none.
const kp_profile *kp_report_held(void);
// On rank 0. False if the profile could not be written; the summary is shown in any case.
bool kp_report_publish_merged(kp_profile *merged);
// If it was `merged`, this rank's files go. If not, it gets them now, or at its own ending.
// If rank 0 has `shown` the job's summary instead of saving it, this rank does not print its own.
void kp_report_release(bool merged, bool shown);
