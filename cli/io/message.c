#include "cli/io/message.h"

#include "common/base/escape.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
  LINE_BYTES = 16 << 10,
  MS_BEFORE_PROGRESS = 300,
  MS_BETWEEN_PROGRESS = 100,
};

static bool progress_is_shown;
static kp_out *diverted_to;

static void erase_progress(void) {
  if (progress_is_shown) {
    (void)fputs("\r\033[K", stderr);
    progress_is_shown = false;
  }
}

void kp_vsay(const char *lead, const char *format, va_list arguments) {
  char text[LINE_BYTES];
  (void)vsnprintf(text, sizeof text, format, arguments);
  KP_LOCAL_OUT(escaped, LINE_BYTES);
  kp_escape(&escaped, text, strlen(text));
  erase_progress();
  if (diverted_to) {
    diverted_to->used = 0;
    kp_out_format(diverted_to, "kp: %s%s", lead, kp_out_string(&escaped));
  } else {
    (void)fprintf(stderr, "kp: %s%s\n", lead, kp_out_string(&escaped));
  }
}

void kp_say_divert(kp_out *last_message) {
  diverted_to = last_message;
}

void kp_say(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  kp_vsay("", format, arguments);
  va_end(arguments);
}

void kp_say_warning(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  kp_vsay("warning: ", format, arguments);
  va_end(arguments);
}

void kp_show_progress(const char *what, size_t done, size_t total) {
  static double due_ms;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  double now_ms = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
  if (!done || done >= total) {
    erase_progress();
    due_ms = now_ms + MS_BEFORE_PROGRESS;
  } else if (now_ms >= due_ms && !diverted_to && isatty(STDERR_FILENO)) {
    (void)fprintf(stderr, "\rkp: %s %zu of %zu", what, done, total);
    progress_is_shown = true;
    due_ms = now_ms + MS_BETWEEN_PROGRESS;
  }
}
