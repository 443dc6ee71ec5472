// Fatal signals: the profile is saved, and the signal does what it would have done.
// kp_signals_probe installs the handlers.
#pragma once

// Puts back each earlier disposition, unless the program has set another since.
void kp_signals_remove(void);

// From the library's destructor. The exit then waits for a signal that is ending it on another
// thread, and gives the other ranks time if the launcher has just signalled them all.
void kp_signals_delay_exit(void);
