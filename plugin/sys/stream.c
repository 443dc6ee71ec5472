#include "plugin/sys/stream.h"

#include "plugin/sys/io.h"
#include "plugin/sys/process.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int kp_stream_open(kp_stream *stream) {
  int error = kp_io_make_folders(stream->path);
  if (error) {
    return error;
  }
  stream->descriptor = kp_io_open(stream->path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
  if (stream->descriptor < 0) {
    return -stream->descriptor;
  }
  if (!fstat(stream->descriptor, &stream->identity) && S_ISREG(stream->identity.st_mode)) {
    kp_io_lock(stream->descriptor);
  }
  return 0;
}

int kp_stream_share(kp_stream *stream, int descriptor) {
  stream->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  return stream->descriptor < 0 || fstat(stream->descriptor, &stream->identity) ? errno : 0;
}

// The program may have closed the descriptor, and opened a file of its own in its place.
static bool is_still_ours(const kp_stream *stream) {
  int saved_errno = errno;
  struct stat now;
  bool same = !fstat(stream->descriptor, &now) && now.st_dev == stream->identity.st_dev &&
              now.st_ino == stream->identity.st_ino;
  errno = saved_errno;
  return same;
}

int kp_stream_write(kp_stream *stream, const char *data, size_t bytes) {
  if (stream->failed || getpid() != kp_process.pid) {
    return 0;
  }
  if (!is_still_ours(stream)) {
    stream->descriptor = kp_io_open(stream->path, O_WRONLY | O_APPEND);
  }
  int error =
      stream->descriptor < 0 ? -stream->descriptor : kp_io_write(stream->descriptor, data, bytes);
  stream->failed = error;
  return error;
}
