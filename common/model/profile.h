// Everything that a run leaves behind. Every output format is written from this one model.
// A figure that was not measured is NaN, and a missing text is NULL.
#pragma once

#include "common/model/growth.h"
#include "common/model/rows.h"

typedef enum {
  KP_STATUS_FINALIZED,
  KP_STATUS_EXITED, // Without finalize.
  KP_STATUS_SIGNAL,
  KP_STATUS_RUNNING,
} kp_status;

typedef struct {
  kp_entry entry;
  struct {
    const kp_name *name;
  } key;
  const kp_name *value;
} kp_setting;

typedef struct {
  const char *program, *command, *label, *start_time, *host, *job, *fence, *clock;
  double pid, rank, world_size;
  double threads;        // That called the tool.
  double kernel_threads; // That launched kernels.
  double openmp_threads;
  double wall_ns, cpu_ns, kernel_ns;
  double overhead_ns; // Spent in the tool, and kept out of every timed row.
  double involuntary_switches, tool_bytes;
  double runqueue_ns;     // That the main thread spent waiting for a core.
  double peak_bytes;      // Of all spaces together.
  double host_peak_bytes; // Of the host-side spaces together.
  double peak_rss_bytes;
  kp_status status;
  int signal; // 0 without one.
  bool partial;
  bool launch_times; // Some asynchronous kernel was timed without a fence.
  const kp_name **in_flight;
  size_t in_flight_count;
  kp_list environment, metadata; // Of kp_setting.
} kp_run;

// The regions open at some moment, outermost first. NULL is the empty path.
typedef struct {
  kp_link link;
  size_t length;
  const kp_name *names[];
} kp_path;

static inline size_t kp_path_length(const kp_path *path) {
  return path ? path->length : 0;
}

typedef struct {
  kp_entry entry;
  struct {
    const kp_name *name;
  } key;
  double count, largest_bytes, smallest_bytes, total_bytes, live_objects, live_bytes, peak_bytes;
} kp_space;

// The allocations of one label, in one space, under one path, from one place in the source.
typedef struct {
  kp_entry entry;
  struct {
    const kp_name *space, *label;
    const kp_path *path;
    const kp_name *function, *file; // NULL where not known.
    size_t line;                    // 0 where not known.
  } key;
  double objects, bytes; // Live now; or, in a list of holders, live at the space's peak.
  bool internal;         // A buffer of Kokkos's own.
} kp_site;

// A label that was allocated again after it was freed.
typedef struct {
  kp_entry entry;
  struct {
    const kp_name *space, *label;
  } key;
  double count, bytes;
  double repeats; // Allocations beyond the most that were ever live at once.
  double first_ns, last_ns;
  // Whether it was still at it past the middle of the main work, and began only after that.
  bool ongoing, late;
} kp_churn;

enum {
  KP_FEWEST_CHURN_REPEATS = 5,
  KP_LONGEST_PATH = 64,
};

// Time outside kernels, between two of them. NULL is the start of the run, or its end.
typedef struct {
  kp_entry entry;
  struct {
    const kp_name *after, *before;
  } key;
  double calls, total_ns;
} kp_gap;

typedef struct {
  kp_entry entry;
  struct {
    const kp_name *name;
    size_t is_region; // A region may well be called "run".
  } key;
  double metrics[KP_METRIC_COUNT]; // Of these, the calls and the usage are reported.
} kp_phase;

typedef struct {
  kp_entry entry;
  struct {
    const kp_name *from, *to, *source, *destination;
  } key;
  double calls, bytes, total_ns;
  bool timed; // Some call has a time.
} kp_copy;

static inline bool kp_copy_is_fill(const kp_copy *copy) {
  return strcmp(copy->key.source->text, "Scalar") == 0;
}

typedef enum {
  KP_SYNC_TO_DEVICE,
  KP_SYNC_TO_HOST,
  KP_MODIFY_ON_HOST,
  KP_MODIFY_ON_DEVICE,
  KP_DUAL_VIEW_ACTIONS,
} kp_dual_view_action;

typedef struct {
  kp_entry entry;
  struct {
    const kp_name *label;
  } key;
  double counts[KP_DUAL_VIEW_ACTIONS];
} kp_dual_view;

typedef struct {
  kp_entry entry;
  struct {
    const kp_name *name;
  } key;
  double count;
} kp_mark;

typedef struct {
  kp_entry entry;
  struct {
    const kp_name *code;
    const kp_name *subject; // Tells apart warnings of one code that each need their own row.
  } key;
  const kp_name *message;
  double count;
} kp_warning;

// Must not move once in use. When the arena has failed, rows are missing.
typedef struct {
  kp_arena *arena;
  kp_list names;
  kp_run run;
  kp_rows rows;
  kp_index paths;
  kp_list live, holders; // Of kp_site.
  kp_list spaces, churn, gaps, phases, copies, dual_views, marks, warnings;
  kp_series memory_series; // In time.
  kp_growth growth;
} kp_profile;

// `text` must outlive the profile.
static inline kp_name *kp_profile_name(kp_profile *profile, const char *text) {
  return kp_names_keep(&profile->names, profile->arena, text);
}

static inline kp_name *kp_profile_copy_name(kp_profile *profile, const char *text) {
  return kp_names_copy(&profile->names, profile->arena, text);
}

// The regions down to `row`, or the innermost KP_LONGEST_PATH of them. Equal paths are equal
// pointers.
const kp_path *kp_profile_path(kp_profile *profile, const kp_row *row);

// The live bytes together with Kokkos's allocation headers. An estimate: tools are not told.
double kp_site_base_bytes(const kp_site *site);

// Whether the site's live bytes are the program's, and were still there at finalize.
bool kp_site_is_leak(const kp_profile *profile, const kp_site *site);

// Adds the calls and usage in `metrics` to a phase.
void kp_profile_add_phase(kp_profile *profile, const char *name, bool is_region,
                          const double *metrics);

// Counts a warning. The first message of a code and subject stays. `subject` may be NULL.
void kp_profile_warn(kp_profile *profile, const char *code, const char *subject,
                     const char *message, double count);

// The value of what Kokkos declared under `key`, or NULL.
const char *kp_profile_metadata(const kp_profile *profile, const char *key);

// Once everything is in: derives the statistics and puts each table in its order.
void kp_profile_complete(kp_profile *profile);

const char *kp_status_name(kp_status status);
