#include "plugin/host/console.h"

#include "common/base/out.h"
#include "plugin/host/io.h"
#include "plugin/host/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool usable;

void kp_console_init(void) {
  // A descriptor that closes on exec cannot have been inherited: it is a file of the program's.
  KP_POKE(usable, fcntl(STDERR_FILENO, F_GETFD) == 0);
}

void kp_console_write(const char *data, size_t bytes) {
  if (KP_PEEK(usable)) {
    int error = kp_io_write(STDERR_FILENO, data, bytes);
    if (error == EPIPE || error == EBADF || error == EAGAIN) {
      KP_POKE(usable, false);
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
