// Writing the events of one timeline. An event that is opened here is closed by the caller.
#pragma once

#include "cli/timeline/perfetto.h"
#include "common/base/scratch.h"

typedef struct {
  kp_perfetto *trace;
  kp_timeline_reader *reader;
  const kp_timeline_survey *survey;
  kp_out *out;
  kp_scratch memory;
  kp_list nodes, threads, trees;
  struct tree *current;
  kp_list work_names, streams;
} kp_conversion;

// `key` has its comma, quotes and colon.
void kp_event_put_string(kp_out *out, const char *key, const char *text);
void kp_event_open(const kp_conversion *c, const char *phase, size_t tid);
void kp_event_open_at(const kp_conversion *c, const char *phase, size_t tid, uint64_t ticks);
void kp_event_open_slice(const kp_conversion *c, size_t tid, uint64_t start_ticks,
                         uint64_t end_ticks);
// Names a "process" or a "thread", and gives it its place among the others.
void kp_event_put_title(const kp_conversion *c, const char *of, size_t tid, const char *title,
                        uint64_t place);

// As JSON that lasts, with a category unless `kind` is NULL. NULL without memory.
const char *kp_event_keep_member(kp_conversion *c, const char *key, const char *text,
                                 const char *kind);
// The same for a slice's name, which a brief trace shortens.
const char *kp_event_keep_name(kp_conversion *c, const char *text, const char *kind);
