#include "plugin/io/console.h"

#include "common/base/out.h"
#include "plugin/host/sync.h"
#include "plugin/io/io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  HURRIED_PATIENCE_MS = 500
};

static bool usable, is_file, had_size_limit;
static uintptr_t hurried_thread;
static bool gave_up; // The hurried thread's.

void kp_console_init(void) {
  // A descriptor that closes on exec cannot have been inherited: it is a file of the program's.
  KP_POKE(usable, fcntl(STDERR_FILENO, F_GETFD) == 0);
  struct stat status;
  is_file = fstat(STDERR_FILENO, &status) || S_ISREG(status.st_mode);
  had_size_limit = kp_io_has_size_limit();
}

void kp_console_hurry(bool hurried) {
  KP_POKE(hurried_thread, hurried ? kp_thread_self() : 0);
  gave_up = false;
}

static void write_now(const char *data, size_t bytes) {
  // Past the size limit a write raises SIGXFSZ, and the program may set a limit at any time.
  int error = had_size_limit || (is_file && kp_io_has_size_limit())
                  ? kp_io_write(STDERR_FILENO, data, bytes)
                  : kp_io_write_quickly(STDERR_FILENO, data, bytes);
  if (error == EPIPE || error == EBADF || error == EAGAIN) {
    KP_POKE(usable, false);
  }
}

void kp_console_write(const char *data, size_t bytes) {
  if (!KP_PEEK(usable)) {
    return;
  }
  if (KP_LIKELY(KP_PEEK(hurried_thread) != kp_thread_self())) {
    write_now(data, bytes);
    return;
  }
  // A pipe that is ready takes this much without blocking.
  for (size_t at = 0; at < bytes && !gave_up; at += PIPE_BUF) {
    gave_up = !kp_io_becomes_writable(STDERR_FILENO, HURRIED_PATIENCE_MS);
    if (!gave_up) {
      write_now(data + at, KP_MIN(bytes - at, PIPE_BUF));
    }
  }
}

void kp_console_say(const char *format, ...) {
  KP_LOCAL_OUT(line, 4096);
  kp_out_text(&line, "kp: ");
  va_list arguments;
  va_start(arguments, format);
  kp_out_vformat(&line, format, arguments);
  va_end(arguments);
  line.data[line.used++] = '\n'; // In the place kept for a terminator.
  kp_console_write(line.data, line.used);
}
