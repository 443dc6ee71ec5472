#include "plugin/probes/trace/trace.h"

#include "common/base/escape.h"
#include "common/base/figure.h"
#include "plugin/core/limits.h"
#include "plugin/options/file_names.h"
#include "plugin/options/filter.h"
#include "plugin/options/values.h"
#include "plugin/probes/trace/sink.h"
#include "plugin/sys/process.h"
#include "plugin/sys/sync.h"

enum {
  SHORT_LINE_BYTES = 2048,
  // More than a line's prefixes, callback name, spaces and numbers can take.
  FIXED_BYTES = 768,
  CRAMPED_BYTES = (SHORT_LINE_BYTES - FIXED_BYTES) / (1 + 2 * KP_ESCAPE_GROWTH),
};

unsigned kp_traced_events;

static kp_filter filter;

// Of a fixed size, so that copying it takes no call.
typedef struct {
  char text[63];
  unsigned char bytes;
} heading;

#define HEADING(callback)                                                                          \
  { KP_TRACE_PREFIX callback, sizeof(KP_TRACE_PREFIX callback) - 1 }

static const heading bare_heading = HEADING("");

static const struct {
  heading begin, end;
  kp_log_event event;
} kinds[KP_KIND_COUNT] = {
    [KP_FOR] = {HEADING("begin_parallel_for"), HEADING("end_parallel_for"), KP_LOG_KERNELS},
    [KP_REDUCE] = {HEADING("begin_parallel_reduce"), HEADING("end_parallel_reduce"),
                   KP_LOG_KERNELS},
    [KP_SCAN] = {HEADING("begin_parallel_scan"), HEADING("end_parallel_scan"), KP_LOG_KERNELS},
    [KP_SINGLE] = {HEADING("begin_single"), HEADING("end_single"), KP_LOG_KERNELS},
    [KP_REGION] = {HEADING("push_profile_region"), HEADING("pop_profile_region"), KP_LOG_REGIONS},
    [KP_COPY] = {HEADING("begin_deep_copy"), HEADING("end_deep_copy"), KP_LOG_COPIES},
    [KP_FENCE] = {HEADING("begin_fence"), HEADING("end_fence"), KP_LOG_FENCES},
    [KP_SECTION] = {HEADING("start_profile_section"), HEADING("stop_profile_section"),
                    KP_LOG_SECTIONS},
};

void kp_trace_start(void) {
  if (!kp_ranks_include(kp_options.log_ranks, kp_process_rank()) ||
      strcmp(kp_options.log.text, "off") == 0) {
    return;
  }
  kp_traced_events = kp_options.log_events & KP_LOG_ALL ? ~0U : kp_options.log_events;
  kp_filter_set(&filter, kp_options.log_filter);
  kp_sink_open();
}

kp_log_event kp_trace_event_of(kp_kind kind) {
  return kinds[kind].event;
}

bool kp_trace_matches(const char *name) {
  return kp_filter_passes(&filter, name);
}

// Its buffer has room for the worst case, so nothing that adds to it has to check.
typedef struct {
  char *start, *at;
  size_t longest_name; // Less than the limit only if there was no memory for a long line.
} line;

KP_INLINE size_t traced_bytes(const char *name) {
  return name ? strnlen(name, KP_MAX_NAME_BYTES) : 0;
}

KP_INLINE void put_bytes(line *l, const char *text, size_t bytes) {
  l->at = (char *)memcpy(l->at, text, bytes) + bytes;
}

KP_INLINE void put_plain(line *l, const char *text) {
  put_bytes(l, text, strlen(text));
}

KP_INLINE void put_tag(line *l, const char *word, unsigned number) {
  put_plain(l, word);
  l->at = kp_put_decimal(l->at, number);
  put_plain(l, "] ");
}

// A line is one write, so it needs a buffer that holds all of it. `name_bytes` is that of all its
// names, of which there are two at most.
KP_INLINE line start_line(char *buffer, kp_tracer *tracer, const heading *head, size_t name_bytes) {
  size_t indent = 2 * ((size_t)tracer->depth + KP_PEEK(tracer->section_depth));
  size_t bytes = FIXED_BYTES + indent + KP_ESCAPE_GROWTH * name_bytes;
  line l = {.longest_name = KP_MAX_NAME_BYTES};
  l.start = l.at = buffer;
  if (KP_UNLIKELY(bytes > SHORT_LINE_BYTES)) {
    if (kp_buffer_fit(&tracer->long_line, tracer->arena, bytes)) {
      l.start = l.at = tracer->long_line.data;
    } else {
      indent = KP_MIN(indent, CRAMPED_BYTES);
      l.longest_name = CRAMPED_BYTES;
    }
  }
  if (kp_process_has_peers()) {
    put_tag(&l, "[rank ", kp_process_rank());
  }
  if (tracer->thread) {
    put_tag(&l, "[thread ", tracer->thread);
  }
  for (size_t i = 0; i < indent; i += 16) {
    memset(l.at + i, ' ', 16);
  }
  l.at = (char *)memcpy(l.at + indent, head, sizeof *head) + head->bytes;
  return l;
}

KP_INLINE void finish_line(line *l) {
  *l->at++ = '\n';
  kp_sink_write(l->start, (size_t)(l->at - l->start));
}

KP_INLINE void put_name(line *l, const char *lead, const char *text, size_t bytes) {
  put_plain(l, lead);
  bytes = KP_MIN(bytes, l->longest_name);
  if (KP_LIKELY(kp_is_printable(text, bytes))) {
    put_bytes(l, text, bytes);
    return;
  }
  kp_out out = {.data = l->at, .capacity = KP_ESCAPE_GROWTH * bytes};
  kp_escape(&out, text, bytes);
  l->at += out.used;
}

KP_INLINE void put_number(line *l, uint64_t number) {
  *l->at = '/';
  l->at = kp_put_decimal(l->at + 1, number);
}

KP_INLINE void put_id(line *l, kp_kind kind, uint64_t id) {
  if (kind != KP_REGION && kind != KP_COPY && kp_options.log_format != KP_FORMAT_STABLE) {
    put_number(l, id);
  }
}

static void put_place(line *l, const kp_place *place) {
  put_name(l, "/", place->space, strlen(place->space));
  put_name(l, "/", place->label, traced_bytes(place->label));
  if (kp_options.log_format != KP_FORMAT_STABLE) {
    KP_LOCAL_OUT(address, 32);
    kp_out_text(&address, "/[0x");
    kp_out_hex(&address, (uintptr_t)place->address, 1);
    kp_out_char(&address, ']');
    put_bytes(l, address.data, address.used);
  }
}

void kp_trace_begin(kp_tracer *tracer, kp_kind kind, const char *name, uint64_t id) {
  char buffer[SHORT_LINE_BYTES];
  size_t name_bytes = traced_bytes(name);
  line l = start_line(buffer, tracer, &kinds[kind].begin, name_bytes);
  put_name(&l, "/", name, name_bytes);
  put_id(&l, kind, id);
  finish_line(&l);
}

void kp_trace_end(kp_tracer *tracer, kp_kind kind, const char *name, uint64_t id, double ns) {
  bool named = name && kind == KP_SECTION;
  bool timed = name && kp_options.log_format == KP_FORMAT_TIMED;
  char buffer[SHORT_LINE_BYTES];
  size_t name_bytes = named || timed ? traced_bytes(name) : 0;
  line l = start_line(buffer, tracer, &kinds[kind].end, 2 * name_bytes);
  if (named) {
    put_name(&l, "/", name, name_bytes);
  }
  put_id(&l, kind, id);
  if (timed) {
    put_name(&l, " (", name, name_bytes);
    put_plain(&l, ", ");
    put_plain(&l, kp_figure_ns(ns).text);
    put_plain(&l, ")");
  }
  finish_line(&l);
}

void kp_trace_copy(kp_tracer *tracer, const kp_place *to, const kp_place *from, uint64_t bytes) {
  char buffer[SHORT_LINE_BYTES];
  line l = start_line(buffer, tracer, &kinds[KP_COPY].begin,
                      traced_bytes(to->label) + traced_bytes(from->label));
  put_place(&l, to);
  put_place(&l, from);
  put_number(&l, bytes);
  finish_line(&l);
}

void kp_trace_memory(kp_tracer *tracer, const char *callback, const kp_place *place,
                     uint64_t bytes) {
  char buffer[SHORT_LINE_BYTES];
  line l = start_line(buffer, tracer, &bare_heading, traced_bytes(place->label));
  put_plain(&l, callback);
  put_place(&l, place);
  put_number(&l, bytes);
  finish_line(&l);
}

void kp_trace_note(kp_tracer *tracer, const char *callback, const char *name, const char *side) {
  char buffer[SHORT_LINE_BYTES];
  line l = start_line(buffer, tracer, &bare_heading, traced_bytes(name));
  put_plain(&l, callback);
  put_name(&l, "/", name, traced_bytes(name));
  if (side) {
    put_plain(&l, "/");
    put_plain(&l, side);
  }
  finish_line(&l);
}
