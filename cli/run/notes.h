// How kp run learns what the library did. KPRUN_NOTES names a file, to which each process appends
// a NUL when it loads the library, and a path and a NUL when it first saves a summary,
// and at its end.
#pragma once

#include "cli/io/inputs.h"
#include "common/base/scratch.h"
#include "common/model/names.h"

#include <limits.h>

// Must not move once in use.
typedef struct {
  char path[PATH_MAX]; // Empty if the file could not be made: then nothing is known.
  size_t loads;
  kp_list summaries; // Of kp_name, each once, and only those that are still there.
  const char *last;  // The summary that was named last. NULL if none was.
  kp_scratch memory;
} kp_run_notes;

// Makes the file and sets the variable. With `for_other_hosts` it goes in the current folder, which
// they are likely to share.
void kp_run_notes_open(kp_run_notes *notes, bool for_other_hosts);
// Reads the file and removes it.
void kp_run_notes_collect(kp_run_notes *notes);
void kp_run_notes_release(kp_run_notes *notes);
