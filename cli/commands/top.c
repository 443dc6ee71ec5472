#include "cli/command.h"
#include "cli/io/output.h"
#include "cli/io/terminal.h"
#include "cli/top/frame.h"
#include "cli/top/screen.h"

#include <stdio.h>
#include <unistd.h>

enum {
  POLL_MS = 250,
  USUAL_LINES = 24,
  PRINTED_LINES = 40, // Of a frame that does not go to a terminal.
  FRAME_BYTES = 256 << 10,
};

typedef enum {
  QUIT,
  ENDED,
  ORPHANED,
  UNREADABLE,
} ending;

// COLUMNS describes the terminal as it was at the start, so a resize overrules it.
static kp_display current_display(size_t *lines) {
  static size_t first_columns;
  static bool resized;
  kp_display display = kp_terminal_display(STDOUT_FILENO);
  size_t columns;
  if (kp_terminal_size(STDOUT_FILENO, &columns, lines)) {
    first_columns = first_columns ? first_columns : columns;
    resized |= columns != first_columns;
    display.columns = resized ? KP_MAX(columns, KP_NARROWEST_DISPLAY) : display.columns;
  }
  return display;
}

static void draw(kp_frame *frame) {
  static char text[FRAME_BYTES];
  size_t lines = USUAL_LINES;
  kp_display display = current_display(&lines);
  kp_out out = kp_out_over(text, sizeof text);
  out.display = &display;
  kp_frame_write(&out, frame, lines);
  kp_screen_show(kp_out_string(&out), lines);
}

static ending follow(kp_follower *follower, kp_frame *frame) {
  for (;;) {
    kp_follower_change change = kp_follower_update(follower, false);
    if (change != KP_FILES_SAME) {
      kp_frame_refresh(frame);
    }
    if (!follower->now && change == KP_FILES_UNREADABLE) {
      return UNREADABLE;
    }
    if (follower->now && kp_follower_has_ended(follower)) {
      return ENDED;
    }
    if (follower->now && kp_follower_is_orphaned(follower)) {
      return ORPHANED;
    }
    draw(frame);
    int key = kp_screen_wait(POLL_MS);
    if (key == KP_SCREEN_QUIT || key == 'q' || key == 'Q') {
      return QUIT;
    }
    frame->by_total ^= key == 's';
  }
}

static bool print(kp_frame *frame, ending end) {
  kp_output output;
  if (!kp_output_open(&output, NULL)) {
    return false;
  }
  size_t lines = PRINTED_LINES;
  kp_display display = current_display(&lines);
  output.out.display = &display;
  // The last words and the shell's prompt need their lines too.
  kp_frame_write(&output.out, frame, lines - KP_MIN(lines, 3));
  if (end == ENDED) {
    kp_out_text(&output.out, "\nThe run has ended.\n");
  } else if (end == ORPHANED) {
    kp_out_char(&output.out, '\n');
    kp_sentence(&output.out, 0, "The process is gone, and wrote no last profile.");
  }
  return kp_output_commit(&output);
}

static bool show_live(kp_follower *follower) {
  kp_frame frame = {.follower = follower, .live = true};
  kp_screen_open();
  ending end = follow(follower, &frame);
  kp_screen_close();
  if (end == UNREADABLE) {
    (void)fprintf(stderr, "%s\n", follower->message);
    return false;
  }
  frame.live = false;
  frame.by_total = true;
  return end == QUIT || print(&frame, end);
}

static bool show_once(kp_follower *follower) {
  if (kp_follower_update(follower, true) == KP_FILES_UNREADABLE) {
    return false;
  }
  kp_frame frame = {.follower = follower};
  kp_frame_refresh(&frame);
  return print(&frame, kp_follower_has_ended(follower) ? ENDED : QUIT);
}

static int run(int argc, char **argv) {
  static const struct option options[] = {{"once", no_argument, NULL, '1'}, {0}};
  bool once = !kp_terminal_is_capable(STDOUT_FILENO);
  while (kp_next_option(&kp_top_command, argc, argv, "", options) != -1) {
    once = true;
  }
  if (argc - optind != 1) {
    return kp_bad_usage(&kp_top_command, "name one profile, or one folder of them");
  }
  kp_follower follower = {.path = argv[optind]};
  bool done = once ? show_once(&follower) : show_live(&follower);
  kp_follower_free(&follower);
  return done ? KP_EXIT_DONE : KP_EXIT_TROUBLE;
}

const kp_command kp_top_command = {
    "top",
    "Watch a running job",
    "usage: kp top IN [--once]\n"
    "\n"
    "Shows the hot kernels, the memory and the calls in flight of a job that runs with\n"
    "KP_INTERVAL. IN is its profile, or the folder of its ranks' profiles. It waits for the first\n"
    "file, and ends when the run does. The key s sorts by recent or by total time, and q quits.\n"
    "\n"
    "  --once  Print one frame and exit, as it does when the output is not a terminal\n"
    "\n"
    "Examples:\n"
    "  KP_INTERVAL=1 KP_OUTPUT=live ./app & kp top live.json\n"
    "  kp top profiles/\n",
    .run = run,
};
