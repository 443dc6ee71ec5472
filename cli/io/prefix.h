// The files that a run wrote under the prefix which it was given as KP_OUTPUT.
#pragma once

#include <glob.h>
#include <stdbool.h>

// Finds <prefix><extension>, or a job's <prefix>-r<rank><extension>, in the order of their names;
// if there are both, whichever was written last, and then `*passed_over` is set. Placeholders such
// as %p match anything. False if there is no file. Otherwise globfree frees them.
bool kp_prefix_find(glob_t *files, const char *prefix, const char *extension, bool *passed_over);
