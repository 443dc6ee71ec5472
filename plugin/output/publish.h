// A profile's way out: its two files, and the lines on stderr that point to them.
#pragma once

#include "common/model/profile.h"

#include <limits.h>

typedef enum {
  KP_FOR_RANK,       // With the rank in the name, if there are others.
  KP_FOR_JOB,        // Without.
  KP_BESIDE_THE_JOB, // With it in any case, so that the job's files stay.
} kp_audience;

typedef struct {
  char json_path[PATH_MAX + 1], summary_path[PATH_MAX + 1];
  bool has_json, has_summary, has_wanted_name;
  kp_audience audience;
} kp_publication;

// All are safe in a signal handler, and need the report's lock.
// A failure becomes a warning, unless the files are only written `in_case`. A merged profile is
// left as the summary shows it, with its devices joined.
void kp_publish_files(kp_publication *files, kp_profile *profile, kp_audience audience,
                      bool in_case);
// Removes the files, unless `kept` has their names.
void kp_publish_withdraw(kp_publication *files, const kp_publication *kept);

// Prints the profile's warnings that come after `last_printed`, which may be NULL.
void kp_publish_warnings(const kp_profile *profile, const kp_entry *last_printed);
// Says how the run ended if it did not end well, and where the files are. Without a summary on
// disk, prints it.
void kp_publish_ending(const kp_profile *profile);
void kp_publish_places(const kp_publication *files, kp_profile *profile);

// Tells `kp run`, if it started this process, that the library was loaded.
void kp_publish_presence(void);
