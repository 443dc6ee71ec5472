// Where a command's result goes: stdout, or a file that changes only if all went well.
#pragma once

#include "common/base/out.h"

#include <limits.h>

typedef struct {
  kp_out out;
  const char *path; // NULL for stdout.
  int descriptor, error;
  char target[PATH_MAX]; // What the temporary file is renamed to; empty if there is none.
  char buffer[64 << 10];
} kp_output;

// `path` may be NULL or "-" for stdout. One output at a time. Says why if it fails.
bool kp_output_open(kp_output *output, const char *path);
// Puts the file in place. Says why if that, or any write, failed.
bool kp_output_commit(kp_output *output);
// Leaves an existing file as it was.
void kp_output_discard(kp_output *output);
// Commits; or without `had_memory` discards, and says that there was not enough for the `purpose`,
// as in "to make the page".
bool kp_output_finish(kp_output *output, bool had_memory, const char *purpose);

// Whether `path` is one of the files that are to be read, and says so if it is.
bool kp_output_would_replace(const char *path, char *const *operands, size_t count);
