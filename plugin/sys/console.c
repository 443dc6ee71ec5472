#include "plugin/sys/console.h"

#include "common/base/out.h"
#include "plugin/sys/io.h"
#include "plugin/sys/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

enum {
  HURRIED_PATIENCE_MS = 500
};

static bool usable;
static void (*guard)(int, siginfo_t *, void *);
static bool is_guarded;
static kp_lock unmasked_writer;
static bool guard_has_run; // That writer's.
static uintptr_t hurried_thread;
static bool gave_up; // The hurried thread's.

void kp_console_init(void) {
  // A descriptor that closes on exec cannot have been inherited: it is a file of the program's.
  KP_POKE(usable, fcntl(STDERR_FILENO, F_GETFD) == 0);
}

void kp_console_hurry(bool hurried) {
  KP_POKE(hurried_thread, hurried ? kp_thread_self() : 0);
  gave_up = false;
}

static bool is_harmless(int number) {
  struct sigaction now;
  return !sigaction(number, NULL, &now) &&
         (now.sa_handler == SIG_IGN || now.sa_sigaction == KP_PEEK(guard));
}

void kp_console_check_guard(void) {
  KP_POKE(is_guarded, KP_PEEK(guard) && is_harmless(SIGPIPE) && is_harmless(SIGXFSZ));
}

void kp_console_set_guard(void (*handler)(int, siginfo_t *, void *)) {
  KP_POKE(guard, handler);
  kp_console_check_guard();
}

bool kp_console_raised(void) {
  bool is_writing = kp_lock_is_mine(&unmasked_writer);
  if (is_writing) {
    guard_has_run = true;
  }
  return is_writing;
}

// One thread at a time, since the guard has no other way to know that its thread is writing.
static int write_guarded(const char *data, size_t bytes) {
  if (!KP_PEEK(is_guarded) || !kp_lock_acquire_within(&unmasked_writer, 0)) {
    return kp_io_write(STDERR_FILENO, data, bytes);
  }
  guard_has_run = false;
  int error = kp_io_write_unmasked(STDERR_FILENO, data, bytes);
  if ((error == EPIPE || error == EFBIG) && !guard_has_run) {
    kp_io_discard_pending(error == EPIPE ? SIGPIPE : SIGXFSZ); // The thread has it blocked.
  }
  kp_lock_release(&unmasked_writer);
  return error;
}

static void write_now(const char *data, size_t bytes) {
  int error = write_guarded(data, bytes);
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

void(kp_console_say)(const char *format, ...) {
  KP_LOCAL_OUT(line, 4096);
  kp_out_text(&line, "kp: ");
  va_list arguments;
  va_start(arguments, format);
  kp_out_vformat(&line, format, arguments);
  va_end(arguments);
  line.data[line.used++] = '\n'; // In the place kept for a terminator.
  kp_console_check_guard();
  kp_console_write(line.data, line.used);
}
