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
} kp_follower;

typedef enum {
  KP_FILES_SAME,
  KP_FILES_CHANGED,
  KP_FILES_UNREADABLE, // What was read before stays.
} kp_follower_change;

void kp_follower_free(kp_follower *follower);

// Reads the files if they have changed. Unless `aloud`, what goes wrong is only put in `message`,
// and it is no error that there is no file yet.
kp_follower_change kp_follower_update(kp_follower *follower, bool aloud);

double kp_follower_age_ns(const kp_follower *follower);

// Whether every rank has written its last profile.
bool kp_follower_has_ended(const kp_follower *follower);
// Whether the ranks that have not were all on this host, and are gone: killed outright.
bool kp_follower_is_orphaned(const kp_follower *follower);
