// KP_INTERVAL: a helper thread that keeps rewriting the profile, for endings that give no notice.
#pragma once

#include <stdbool.h>

void kp_interval_start(double seconds);
void kp_interval_stop(void);

// While a signal is being handled, "running" must not replace its profile. A hold lapses in a
// second, since a handler may never return. Safe in a signal handler.
void kp_interval_hold(bool held);
