// The trace: one indented line for each event.
#include "common/base/escape.h"
#include "common/base/figure.h"
#include "plugin/core/probe.h"
#include "plugin/options/file_names.h"
#include "plugin/options/filter.h"
#include "plugin/options/options.h"
#include "plugin/options/values.h"
#include "plugin/probes/trace/sink.h"
#include "plugin/sys/process.h"

enum {
  SHORT_LINE_BYTES = 2048,
  // More than a line's prefixes, callback name, spaces and numbers can take.
  FIXED_BYTES = 768,
  CRAMPED_BYTES = (SHORT_LINE_BYTES - FIXED_BYTES) / (1 + 2 * KP_ESCAPE_GROWTH),
};

typedef struct {
  uint32_t open_sections; // That the thread started. Another may stop them.
  kp_buffer long_line;    // For lines too long for the stack.
  kp_buffer copy_name;
} thread_trace;

static unsigned own_index, traced_events;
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

static bool start(unsigned index) {
  if (!kp_ranks_include(kp_options.log_ranks, kp_process_rank()) ||
      strcmp(kp_options.log.text, "off") == 0) {
    return false;
  }
  own_index = index;
  traced_events = kp_options.log_events & KP_LOG_ALL ? ~0U : kp_options.log_events;
  kp_filter_set(&filter, kp_options.log_filter);
  kp_sink_open();
  return true;
}

static bool is_traced(kp_log_event event, const char *name) {
  return (traced_events & event) && kp_filter_passes(&filter, name);
}

// A copy has two labels to match, which its begin does.
static kp_interest wants(const kp_node *node) {
  kp_kind kind = kp_node_kind(node);
  bool wanted = kind == KP_COPY
                    ? traced_events & KP_LOG_COPIES
                    : !kp_node_is_other(node) && is_traced(kinds[kind].event, node->name);
  return wanted ? KP_WANTED : KP_NOT_WANTED;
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
KP_INLINE line start_line(char *buffer, const kp_recorder *recorder, const heading *head,
                          size_t name_bytes) {
  thread_trace *own = kp_probe_thread_data(recorder, own_index);
  size_t indent =
      2 * ((size_t)kp_probe_open_calls(recorder, own_index) + KP_PEEK(own->open_sections));
  size_t bytes = FIXED_BYTES + indent + KP_ESCAPE_GROWTH * name_bytes;
  line l = {.longest_name = KP_MAX_NAME_BYTES};
  l.start = l.at = buffer;
  if (KP_UNLIKELY(bytes > SHORT_LINE_BYTES)) {
    if (kp_buffer_fit(&own->long_line, kp_probe_arena(recorder), bytes)) {
      l.start = l.at = own->long_line.data;
    } else {
      indent = KP_MIN(indent, CRAMPED_BYTES);
      l.longest_name = CRAMPED_BYTES;
    }
  }
  if (kp_process_has_peers()) {
    put_tag(&l, "[rank ", kp_process_rank());
  }
  if (recorder->thread) {
    put_tag(&l, "[thread ", recorder->thread);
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

KP_INLINE void write_begin(const kp_recorder *recorder, kp_kind kind, const char *name,
                           uint64_t id) {
  char buffer[SHORT_LINE_BYTES];
  size_t name_bytes = traced_bytes(name);
  line l = start_line(buffer, recorder, &kinds[kind].begin, name_bytes);
  put_name(&l, "/", name, name_bytes);
  put_id(&l, kind, id);
  finish_line(&l);
}

// `name` is NULL when the end matches no begin.
KP_INLINE void write_end(const kp_recorder *recorder, kp_kind kind, const char *name, uint64_t id,
                         double ns) {
  bool named = name && kind == KP_SECTION;
  bool timed = name && kp_options.log_format == KP_FORMAT_TIMED;
  char buffer[SHORT_LINE_BYTES];
  size_t name_bytes = named || timed ? traced_bytes(name) : 0;
  line l = start_line(buffer, recorder, &kinds[kind].end, 2 * name_bytes);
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

// Returns whether the copy passes the filter.
static __attribute__((noinline)) bool write_copy(const kp_call *call) {
  if (!kp_filter_passes(&filter, call->copy->to.label) &&
      !kp_filter_passes(&filter, call->copy->from.label)) {
    return false;
  }
  char buffer[SHORT_LINE_BYTES];
  line l = start_line(buffer, call->recorder, &kinds[KP_COPY].begin,
                      traced_bytes(call->copy->to.label) + traced_bytes(call->copy->from.label));
  put_place(&l, &call->copy->to);
  put_place(&l, &call->copy->from);
  put_number(&l, call->copy->bytes);
  finish_line(&l);
  return true;
}

static void count_section(const kp_call *call, int change) {
  if (call->kind == KP_SECTION) {
    thread_trace *its = kp_probe_thread_data(call->starter, own_index);
    __atomic_fetch_add(&its->open_sections, (uint32_t)change, __ATOMIC_RELAXED);
  }
}

static bool begin(const kp_call *call) {
  if (call->kind == KP_COPY) {
    return write_copy(call);
  }
  const char *name = kp_node_is_shared(call->node) ? call->label : call->node->name;
  write_begin(call->recorder, call->kind, name, call->id);
  count_section(call, 1);
  return true;
}

// The trace gives a copy's labels as they are, where the node's name has a space for an empty one.
static const char *labels_of_copy(const kp_call *call) {
  kp_copy_names names = kp_node_copy_names(call->node);
  thread_trace *own = kp_probe_thread_data(call->recorder, own_index);
  size_t bytes = strlen(call->node->name) + 1;
  if ((*names.destination && *names.source) ||
      !kp_buffer_fit(&own->copy_name, kp_probe_arena(call->recorder), bytes)) {
    return call->node->name;
  }
  kp_out name = kp_out_over(own->copy_name.data, bytes);
  kp_out_format(&name, "%s" KP_COPY_ARROW "%s", names.destination, names.source);
  return kp_out_string(&name);
}

static void end(const kp_call *call) {
  count_section(call, -1);
  if (call->is_live) {
    write_end(call->recorder, call->kind,
              call->kind == KP_COPY ? labels_of_copy(call) : call->node->name, call->id,
              call->is_timed ? kp_clock_rough_ns(call->ticks) : NAN);
  }
}

static void write_allocation(kp_allocation *allocation) {
  const kp_recorder *recorder = allocation->recorder;
  if (!recorder || !(traced_events & KP_LOG_MEMORY)) {
    return;
  }
  kp_pause pause = kp_probe_pause(recorder, kp_clock_ticks(), false);
  if (kp_filter_passes(&filter, allocation->place.label)) {
    char buffer[SHORT_LINE_BYTES];
    line l = start_line(buffer, recorder, &bare_heading, traced_bytes(allocation->place.label));
    put_plain(&l, allocation->is_free ? "deallocate_data" : "allocate_data");
    put_place(&l, &allocation->place);
    put_number(&l, allocation->bytes);
    finish_line(&l);
  }
  kp_recorder_resume(pause);
}

static void write_annotation(const kp_moment *moment) {
  char buffer[SHORT_LINE_BYTES];
  line l = start_line(buffer, moment->recorder, &bare_heading, traced_bytes(moment->label));
  put_plain(&l, kp_moment_callback(moment));
  put_name(&l, "/", moment->label, traced_bytes(moment->label));
  if (moment->type != KP_MARK) {
    put_plain(&l, moment->on_device ? "/device" : "/host");
  }
  finish_line(&l);
}

static void write_moment(const kp_moment *moment) {
  kp_log_event event = moment->type == KP_MARK ? KP_LOG_MARKS : KP_LOG_DUALVIEWS;
  event = moment->type >= KP_UNPAIRED_BEGIN ? kinds[moment->kind].event : event;
  if (!moment->recorder || !is_traced(event, moment->label)) {
    return;
  }
  if (moment->type == KP_UNPAIRED_BEGIN) {
    write_begin(moment->recorder, moment->kind, moment->label, moment->id);
  } else if (moment->type == KP_UNPAIRED_END) {
    write_end(moment->recorder, moment->kind, moment->label, moment->id, 0);
  } else {
    write_annotation(moment);
  }
}

// After an exit, no later report may come to flush again.
static void flush(kp_status status) {
  kp_sink_flush(status == KP_STATUS_EXITED);
}

const kp_probe kp_trace_probe = {.start = start,
                                 .wants = wants,
                                 .begin = begin,
                                 .end = end,
                                 .allocate = write_allocation,
                                 .deallocate = write_allocation,
                                 .moment = write_moment,
                                 .flush = flush};
