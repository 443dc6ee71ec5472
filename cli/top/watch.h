// Follows a profile, or a folder of them, that a running job keeps rewriting.
#pragma once

#include "cli/read/load.h"

// Starts zeroed but for the path. Must not move once in use.
typedef struct {
  char *path;
  kp_loaded slots[2];
  kp_profile *now;     // NULL until one was read.
  kp_profile *earlier; // The one before it, of the same run; or NULL.
  uint64_t signature;  // Of the files when they were last read.
  double written_s;    // When the newest of them was, by the calendar.
  char message[512];   // The last thing that reading them had to say. Escaped.
} kp_watch;

typedef enum {
  KP_WATCH_SAME,
  KP_WATCH_CHANGED,
  KP_WATCH_UNREADABLE, // What was read before stays.
} kp_watch_news;

void kp_watch_free(kp_watch *watch);

// Reads the files if they have changed. Unless `aloud`, what goes wrong is only put in `message`,
// and it is no error that there is no file yet.
kp_watch_news kp_watch_update(kp_watch *watch, bool aloud);

double kp_watch_age_ns(const kp_watch *watch);

// Whether every rank has written its last profile.
bool kp_watch_has_ended(const kp_watch *watch);
// Whether the ranks that have not were all on this host, and are gone: killed outright.
bool kp_watch_is_orphaned(const kp_watch *watch);
