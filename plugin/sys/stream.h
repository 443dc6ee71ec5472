// A file that the tool keeps adding to, such as the trace. The caller keeps threads apart.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

typedef struct {
  char path[PATH_MAX + 1];
  int descriptor;
  struct stat identity;
  bool failed;
} kp_stream;

// Creates or empties the file at its path, and any folder above. Returns 0 or the error number.
int kp_stream_open(kp_stream *stream);
// Adds to a file that the program has open, at the place where the program does.
int kp_stream_share(kp_stream *stream, int descriptor);
// Returns the error number of the first failure; after it, and in a child process, writes nothing.
// Safe in a signal handler.
int kp_stream_write(kp_stream *stream, const char *data, size_t bytes);
