// Fatal signals: the profile is saved, and then the signal does what it would have done.
#pragma once

// Leaves ignored signals alone.
void kp_signals_install(void);
// Puts back each earlier disposition, unless the program has set another since.
void kp_signals_remove(void);
