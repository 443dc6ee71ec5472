// The thread that gives each of the program's threads its timer, and samples the blocked ones.
#pragma once

// Gives the present threads their timers at once. Returns 0 or the error number.
int kp_watcher_start(void);
// The timers go at its next look.
void kp_watcher_stop(void);
