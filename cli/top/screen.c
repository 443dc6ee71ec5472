#include "cli/top/screen.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

// The alternate screen, without a cursor or wrapping; and back.
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[0m\033[?7h\033[?25h\033[?1049l"

static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH};

static volatile sig_atomic_t must_quit, must_stop;
static sigset_t usual_mask;
static struct termios usual_modes;
static bool has_keys;

static void record_signal(int number) {
  must_stop |= number == SIGTSTP;
  // The last two only cut the wait short, so that the frame is drawn again.
  must_quit |= number != SIGTSTP && number != SIGCONT && number != SIGWINCH;
}

static void take_terminal(void) {
  has_keys = tcgetattr(STDIN_FILENO, &usual_modes) == 0;
  if (has_keys) {
    struct termios modes = usual_modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }
  (void)fputs(ENTER, stdout);
  (void)fflush(stdout);
}

static void give_back_terminal(void) {
  (void)fputs(LEAVE, stdout);
  (void)fflush(stdout);
  if (has_keys) {
    tcsetattr(STDIN_FILENO, TCSANOW, &usual_modes);
  }
}

void kp_screen_open(void) {
  static char frame_buffer[1 << 16]; // A frame in one write does not flicker.
  (void)setvbuf(stdout, frame_buffer, _IOFBF, sizeof frame_buffer);
  sigset_t blocked;
  sigemptyset(&blocked);
  for (size_t i = 0; i < KP_COUNT(handled); i++) {
    sigaddset(&blocked, handled[i]);
    sigaction(handled[i], &(struct sigaction){.sa_handler = record_signal}, NULL);
  }
  sigprocmask(SIG_BLOCK, &blocked, &usual_mask);
  take_terminal();
}

void kp_screen_close(void) {
  give_back_terminal();
  sigprocmask(SIG_SETMASK, &usual_mask, NULL);
}

void kp_screen_show(const char *text, size_t lines) {
  (void)fputs("\033[H", stdout);
  for (size_t line = 0; *text && line < lines; line++) {
    size_t bytes = strcspn(text, "\n");
    // Erasing comes first: after a full line it would take the last character too.
    (void)fputs("\033[K", stdout);
    (void)fwrite(text, 1, bytes, stdout);
    text += bytes + (text[bytes] == '\n');
    if (line + 1 < lines) {
      (void)fputs(*text ? "\n" : "\n\033[J", stdout);
    }
  }
  (void)fflush(stdout);
}

int kp_screen_wait(unsigned most_ms) {
  struct pollfd keys = {.fd = has_keys ? STDIN_FILENO : -1, .events = POLLIN};
  struct timespec limit = {most_ms / 1000, most_ms % 1000 * 1000000L};
  int ready = ppoll(&keys, 1, &limit, &usual_mask);
  if (must_quit) {
    return KP_SCREEN_QUIT;
  }
  if (must_stop) {
    must_stop = 0;
    give_back_terminal();
    (void)raise(SIGSTOP);
    take_terminal();
  } else if (ready > 0) {
    unsigned char key;
    return read(STDIN_FILENO, &key, 1) == 1 ? key : KP_SCREEN_QUIT;
  }
  return KP_SCREEN_NOTHING;
}
