#include "cli/io/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
  WIDEST_DISPLAY = 10000
};

static const char *setting(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

static bool speaks_utf8(void) {
  static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
  for (size_t i = 0; i < KP_COUNT(names); i++) {
    const char *locale = setting(names[i]);
    if (locale) {
      return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
    }
  }
  return false;
}

bool kp_terminal_is_capable(int descriptor) {
  const char *type = setting("TERM");
  return isatty(descriptor) && !(type && strcmp(type, "dumb") == 0);
}

bool kp_terminal_size(int descriptor, size_t *columns, size_t *lines) {
  struct winsize size;
  if (ioctl(descriptor, TIOCGWINSZ, &size) || !size.ws_col || !size.ws_row) {
    return false;
  }
  *columns = size.ws_col;
  *lines = size.ws_row;
  return true;
}

kp_display kp_terminal_display(int descriptor) {
  kp_display display = {.columns = KP_DISPLAY_COLUMNS};
  size_t lines;
  kp_terminal_size(descriptor, &display.columns, &lines);
  const char *wanted = setting("COLUMNS");
  char *end = NULL;
  long columns = wanted ? strtol(wanted, &end, 10) : 0;
  if (columns > 0 && !*end) {
    display.columns = (size_t)columns;
  }
  display.columns = KP_MIN(display.columns, WIDEST_DISPLAY);
  display.columns = KP_MAX(display.columns, KP_NARROWEST_DISPLAY);
  if (kp_terminal_is_capable(descriptor)) {
    display.colour = !setting("NO_COLOR");
    display.bars = speaks_utf8() ? KP_BLOCK_BARS : KP_ASCII_BARS;
  }
  return display;
}
