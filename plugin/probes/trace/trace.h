// The trace: one indented line for each event.
#pragma once

#include "common/base/arena.h"
#include "common/model/kind.h"
#include "plugin/options/options.h"

// One thread's place in the trace.
typedef struct {
  unsigned thread;
  uint32_t depth;
  uint32_t section_depth; // Apart, because another thread may stop the section.
  kp_arena *arena;        // For lines too long for the stack.
  kp_buffer long_line;
} kp_tracer;

// One side of a copy, or an allocation.
typedef struct {
  const char *space, *label;
  const void *address;
} kp_place;

extern unsigned kp_traced_events;

void kp_trace_start(void);

kp_log_event kp_trace_event_of(kp_kind kind);
// Whether the name passes the filter. NULL, for a name that is not known, passes only if there
// is no filter.
bool kp_trace_matches(const char *name);

static inline bool kp_trace_wants(kp_log_event event, const char *name) {
  return (kp_traced_events & event) && kp_trace_matches(name);
}

// These write their line at the present depth, which is the caller's to change.
void kp_trace_begin(kp_tracer *tracer, kp_kind kind, const char *name, uint64_t id);
// `name` is NULL when the end matches no begin.
void kp_trace_end(kp_tracer *tracer, kp_kind kind, const char *name, uint64_t id, double ns);
void kp_trace_copy(kp_tracer *tracer, const kp_place *to, const kp_place *from, uint64_t bytes);
void kp_trace_memory(kp_tracer *tracer, const char *callback, const kp_place *place,
                     uint64_t bytes);
// `side` may be NULL.
void kp_trace_note(kp_tracer *tracer, const char *callback, const char *name, const char *side);
