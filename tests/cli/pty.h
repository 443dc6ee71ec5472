// Runs kp in the workspace, on a terminal of the test's own.
#pragma once

#include "tests/support/workspace.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static struct {
  int master;
  const char *const *arguments;
  char text[1 << 20]; // All that kp has written since it was last cleared.
  size_t used;
} pty;

static inline void pty_resize(unsigned short columns, unsigned short lines) {
  assert_int_equal(ioctl(pty.master, TIOCSWINSZ, &(struct winsize){lines, columns, 0, 0}), 0);
}

static inline void pty_clear(void) {
  pty.text[pty.used = 0] = '\0';
}

static inline void become_kp_on_pty(void) {
  require(setsid() > 0);
  int terminal = open(ptsname(pty.master), O_RDWR);
  for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++) {
    require(dup2(terminal, descriptor) == descriptor);
  }
  require(chdir(in_workspace("")) == 0 && execv(KP_COMMAND, (char *const *)pty.arguments) == 0);
}

// `arguments` start with "kp". `setting` may be NULL.
static inline void pty_start(unsigned short columns, const char *const *arguments,
                             const char *setting) {
  pty.master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  assert_true(pty.master >= 0 && grantpt(pty.master) == 0 && unlockpt(pty.master) == 0);
  pty.arguments = arguments;
  pty_resize(columns, 24);
  pty_clear();
  run_start(become_kp_on_pty, WITH("TERM=xterm", "LC_ALL=C.UTF-8", "NO_COLOR", "COLUMNS", setting));
  pty.arguments = NULL;
}

// False once kp has gone.
static inline bool pty_read(void) {
  assert_int_equal(poll(&(struct pollfd){pty.master, POLLIN, 0}, 1, 60000), 1);
  ssize_t bytes = read(pty.master, pty.text + pty.used, sizeof pty.text - 1 - pty.used);
  pty.used += bytes > 0 ? (size_t)bytes : 0;
  pty.text[pty.used] = '\0';
  return bytes > 0;
}

static inline void pty_await(const char *part) {
  while (!strstr(pty.text, part) && pty_read()) {
  }
  assert_contains(pty.text, part);
}

static inline outcome pty_finish(void) {
  while (pty_read()) {
  }
  outcome o = run_wait();
  close(pty.master);
  o.out = pty.text;
  return o;
}

// In characters, without escape sequences.
static inline size_t widest_line(const char *text) {
  size_t widest = 0;
  for (size_t columns = 0; *text; text++) {
    if (*text == '\033') {
      text += strcspn(text, "mhlHJK") - !strpbrk(text, "mhlHJK");
    } else if (*text == '\n' || *text == '\r') {
      columns = 0;
    } else if ((*text & 0xc0) != 0x80 && ++columns > widest) {
      widest = columns;
    }
  }
  return widest;
}
