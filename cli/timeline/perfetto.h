// Timelines as one trace in Chrome's JSON format, which Perfetto opens.
#pragma once

#include "cli/timeline/records.h"
#include "common/base/out.h"
#include "common/model/names.h"

// What must be known of a timeline before its first event is written.
typedef struct {
  kp_timeline_header header;
  bool is_whole;    // Its last record says so.
  uint64_t records; // Any that a running job adds later are left out.
  double ns_per_tick;
} kp_timeline_survey;

// Each takes a reader that has just begun, and returns false if that meets a problem.
// The survey also adds the slices' names to `names`, unless that is NULL.
bool kp_timeline_take_survey(kp_timeline_reader *reader, kp_timeline_survey *survey, kp_list *names,
                             kp_arena *arena);

typedef struct {
  kp_out *out;
  uint64_t origin_ns;                  // The earliest of all timelines.
  size_t processes, threads, overlaps; // So far. They number the next ones.
  const kp_list *briefs; // For a brief trace, the shortened names of all timelines; else NULL.
} kp_perfetto;

void kp_perfetto_open(kp_perfetto *trace);
bool kp_perfetto_add(kp_perfetto *trace, kp_timeline_reader *reader,
                     const kp_timeline_survey *survey);
void kp_perfetto_close(kp_perfetto *trace);
