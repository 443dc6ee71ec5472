#include "plugin/trace/trace.h"

#include "common/base/escape.h"
#include "common/base/figure.h"
#include "plugin/host/process.h"
#include "plugin/host/sync.h"
#include "plugin/record/limits.h"
#include "plugin/setup/filter.h"
#include "plugin/trace/sink.h"

enum {
  SHORT_LINE_BYTES = 2048,
  // More than a line's prefixes, callback name, spaces and numbers can take.
  FIXED_BYTES = 768,
};

unsigned kp_traced_events;

static kp_filter filter;

static const struct {
  const char *begin, *end;
  kp_log_event event;
} kinds[KP_KIND_COUNT] = {
    [KP_FOR] = {"begin_parallel_for", "end_parallel_for", KP_LOG_KERNELS},
    [KP_REDUCE] = {"begin_parallel_reduce", "end_parallel_reduce", KP_LOG_KERNELS},
    [KP_SCAN] = {"begin_parallel_scan", "end_parallel_scan", KP_LOG_KERNELS},
    [KP_SINGLE] = {"begin_single", "end_single", KP_LOG_KERNELS},
    [KP_REGION] = {"push_profile_region", "pop_profile_region", KP_LOG_REGIONS},
    [KP_COPY] = {"begin_deep_copy", "end_deep_copy", KP_LOG_COPIES},
    [KP_FENCE] = {"begin_fence", "end_fence", KP_LOG_FENCES},
    [KP_SECTION] = {"start_profile_section", "stop_profile_section", KP_LOG_SECTIONS},
};

void kp_trace_start(void) {
  if (!kp_options.log_this_rank || strcmp(kp_options.log, "off") == 0) {
    return;
  }
  kp_traced_events = kp_options.log_events & KP_LOG_ALL ? ~0U : kp_options.log_events;
  kp_filter_set(&filter, kp_options.log_filter);
  kp_sink_open(kp_options.log);
}

kp_log_event kp_trace_event_of(kp_kind kind) {
  return kinds[kind].event;
}

bool kp_trace_matches(const char *name) {
  return kp_filter_passes(&filter, name);
}

typedef struct {
  kp_out out;
  char short_buffer[SHORT_LINE_BYTES];
} line;

static size_t traced_bytes(const char *name) {
  return name ? strnlen(name, KP_MAX_NAME_BYTES) : 0;
}

// A line is one write, so it needs a buffer that holds all of it. Without one it is cut.
static void choose_buffer(line *l, kp_tracer *tracer, size_t bytes) {
  if (bytes > sizeof l->short_buffer && bytes > tracer->long_line_bytes) {
    char *larger = kp_arena_alloc(tracer->arena, 2 * bytes);
    if (larger) {
      tracer->long_line = larger;
      tracer->long_line_bytes = 2 * bytes;
    }
  }
  l->out = bytes > sizeof l->short_buffer && tracer->long_line
               ? kp_out_over(tracer->long_line, tracer->long_line_bytes)
               : kp_out_over(l->short_buffer, sizeof l->short_buffer);
}

static void start_line(line *l, kp_tracer *tracer, const char *callback, size_t name_bytes) {
  size_t indent = 2 * ((size_t)tracer->depth + KP_PEEK(tracer->section_depth));
  choose_buffer(l, tracer, FIXED_BYTES + indent + KP_ESCAPE_GROWTH * name_bytes);
  if (kp_process_has_peers()) {
    kp_out_format(&l->out, "[rank %u] ", kp_process_rank());
  }
  if (tracer->thread) {
    kp_out_format(&l->out, "[thread %u] ", tracer->thread);
  }
  kp_out_spaces(&l->out, indent);
  kp_out_text(&l->out, "[kokkos_kernel_logger]> kokkosp_");
  kp_out_text(&l->out, callback);
}

static void finish_line(line *l) {
  l->out.data[l->out.used++] = '\n'; // In the place kept for a terminator.
  kp_sink_write(l->out.data, l->out.used);
}

static void put_text(line *l, const char *text) {
  kp_out_char(&l->out, '/');
  kp_escape(&l->out, text, traced_bytes(text));
}

static void put_number(line *l, uint64_t number) {
  kp_out_char(&l->out, '/');
  kp_out_decimal(&l->out, number);
}

static void put_id(line *l, kp_kind kind, uint64_t id) {
  if (kind != KP_REGION && kind != KP_COPY && kp_options.log_format != KP_FORMAT_STABLE) {
    put_number(l, id);
  }
}

static void put_place(line *l, const kp_place *place) {
  put_text(l, place->space);
  put_text(l, place->label);
  if (kp_options.log_format != KP_FORMAT_STABLE) {
    kp_out_text(&l->out, "/[0x");
    kp_out_hex(&l->out, (uintptr_t)place->address, 1);
    kp_out_char(&l->out, ']');
  }
}

void kp_trace_begin(kp_tracer *tracer, kp_kind kind, const char *name, uint64_t id) {
  line l;
  start_line(&l, tracer, kinds[kind].begin, traced_bytes(name));
  put_text(&l, name);
  put_id(&l, kind, id);
  finish_line(&l);
}

void kp_trace_end(kp_tracer *tracer, kp_kind kind, const char *name, uint64_t id, double ns) {
  bool named = name && kind == KP_SECTION;
  bool timed = name && kp_options.log_format == KP_FORMAT_TIMED;
  line l;
  start_line(&l, tracer, kinds[kind].end, named || timed ? 2 * traced_bytes(name) : 0);
  if (named) {
    put_text(&l, name);
  }
  put_id(&l, kind, id);
  if (timed) {
    kp_out_text(&l.out, " (");
    kp_escape(&l.out, name, traced_bytes(name));
    kp_out_format(&l.out, ", %s)", kp_figure_ns(ns).text);
  }
  finish_line(&l);
}

void kp_trace_copy(kp_tracer *tracer, const kp_place *to, const kp_place *from, uint64_t bytes) {
  line l;
  start_line(&l, tracer, kinds[KP_COPY].begin, traced_bytes(to->label) + traced_bytes(from->label));
  put_place(&l, to);
  put_place(&l, from);
  put_number(&l, bytes);
  finish_line(&l);
}

void kp_trace_memory(kp_tracer *tracer, const char *callback, const kp_place *place,
                     uint64_t bytes) {
  line l;
  start_line(&l, tracer, callback, traced_bytes(place->label));
  put_place(&l, place);
  put_number(&l, bytes);
  finish_line(&l);
}

void kp_trace_note(kp_tracer *tracer, const char *callback, const char *name, const char *side) {
  line l;
  start_line(&l, tracer, callback, traced_bytes(name));
  put_text(&l, name);
  if (side) {
    put_text(&l, side);
  }
  finish_line(&l);
}
