#include "cli/timeline/perfetto.h"

#include "cli/timeline/streams.h"
#include "common/model/kind.h"

enum {
  MOST_HELD_FENCES = 32
};

typedef struct {
  kp_entry entry;
  struct {
    uint64_t tree, index;
  } key;
  const char *members; // Its name and category as JSON. NULL until it is named.
  const char *device;  // As JSON, or NULL.
  kp_kind kind;
} node;

typedef struct {
  const node *of;
  size_t tid;
  uint64_t start_ticks, end_ticks;
} slice;

typedef struct {
  kp_entry entry;
  struct {
    uint64_t number;
  } key;
  size_t tid;
} thread;

// A recorder, which serves one thread after another.
typedef struct tree {
  kp_entry entry;
  struct {
    uint64_t number;
  } key;
  size_t tid;
  uint64_t last_ticks;
  size_t open_count;
  // A new list of open calls replaces the old one only once it is whole: the file may be cut in it.
  bool is_listing;
  size_t listed_count;
  struct {
    const node *of;
    uint64_t start_ticks;
  } open[KP_MOST_OPEN_RECORDS];
  // In a brief trace, the latest fences: the kernel or copy around one is recorded after it.
  slice fences[MOST_HELD_FENCES];
  size_t fence_count;
} tree;

bool kp_timeline_take_survey(kp_timeline_reader *reader, kp_timeline_survey *survey, kp_list *names,
                             kp_arena *arena) {
  const kp_timeline_header *header = &reader->header;
  *survey = (kp_timeline_survey){.header = *header, .ns_per_tick = 1};
  // The rate over the longest stretch serves for all, or slices would not nest.
  uint64_t latest_ticks = header->origin_ticks;
  for (kp_timeline_record record; kp_timeline_next(reader, &record); survey->records++) {
    survey->is_whole = record.type == KP_RECORD_END;
    if (names && (record.type == KP_RECORD_NAME || record.type == KP_RECORD_WORK_NAME)) {
      kp_names_copy(names, arena, record.text)->of_row = true;
    }
    if (record.type == KP_RECORD_THREAD && record.at_ticks > latest_ticks) {
      latest_ticks = record.at_ticks;
      survey->ns_per_tick = (double)record.value / (double)(latest_ticks - header->origin_ticks);
    }
  }
  return !*reader->problem;
}

static void open_timed_event(const kp_conversion *c, const char *phase, uint64_t ticks) {
  kp_event_open_at(c, phase, c->current->tid, ticks);
}

static void close_call(const kp_conversion *c, const node *of, bool unfinished) {
  kp_out_text(c->out, of->members);
  if (of->device || unfinished) {
    kp_out_format(c->out, ",\"args\":{%s%s%s}", of->device ? of->device : "",
                  of->device && unfinished ? "," : "", unfinished ? "\"unfinished\":true" : "");
  }
  kp_out_char(c->out, '}');
}

static void put_slice(const kp_conversion *c, slice call, bool unfinished) {
  kp_event_open_slice(c, call.tid, call.start_ticks, call.end_ticks);
  close_call(c, call.of, unfinished);
}

static void put_held_fences(const kp_conversion *c, tree *t, size_t count) {
  for (size_t i = 0; i < count; i++) {
    put_slice(c, t->fences[i], false);
  }
  t->fence_count -= count;
  memmove(t->fences, t->fences + count, t->fence_count * sizeof *t->fences);
}

static void put_call(const kp_conversion *c, slice call) {
  tree *t = c->current;
  if (c->trace->briefs && call.of->kind == KP_FENCE) {
    put_held_fences(c, t, t->fence_count == MOST_HELD_FENCES);
    t->fences[t->fence_count++] = call;
    return;
  }
  bool hides_fences = kp_kind_is_kernel(call.of->kind) || call.of->kind == KP_COPY;
  while (hides_fences && t->fence_count &&
         t->fences[t->fence_count - 1].start_ticks >= call.start_ticks) {
    t->fence_count--;
  }
  put_slice(c, call, false);
}

// Slices on a thread's track must nest, so these get a track of their own.
static void put_overlap(const kp_conversion *c, const node *of, const kp_timeline_record *record) {
  c->trace->overlaps++;
  for (int end = 0; end < 2; end++) {
    open_timed_event(c, end ? "e" : "b",
                     end ? KP_MAX(record->at_ticks, record->value) : record->value);
    kp_out_format(c->out, ",\"id\":\"overlap %zu\"", c->trace->overlaps);
    close_call(c, of, false);
  }
}

static void put_section(const kp_conversion *c, const kp_timeline_record *record) {
  open_timed_event(c, record->type == KP_RECORD_SECTION_START ? "b" : "e", record->at_ticks);
  kp_out_format(c->out, ",\"cat\":\"section\",\"id\":\"section %zu.%zu\"", c->trace->processes,
                (size_t)record->subject);
  kp_event_put_string(c->out, ",\"name\":", record->text);
  kp_out_char(c->out, '}');
}

static void put_mark(const kp_conversion *c, const kp_timeline_record *record) {
  open_timed_event(c, "i", record->at_ticks);
  kp_event_put_string(c->out, ",\"cat\":\"mark\",\"s\":\"t\",\"name\":", record->text);
  kp_out_char(c->out, '}');
}

static void put_memory(const kp_conversion *c, const kp_timeline_record *record) {
  open_timed_event(c, "C", record->at_ticks);
  kp_event_put_string(c->out, ",\"cat\":\"memory\",\"name\":", record->text);
  kp_out_format(c->out, ",\"args\":{\"bytes\":%zu}}", (size_t)record->value);
}

static bool take_name(kp_conversion *c, node *named, const kp_timeline_record *record) {
  if (record->value == KP_SECTION || record->value >= KP_KIND_COUNT || named->members) {
    return kp_timeline_reject(c->reader, "names a call twice, or one of no known kind");
  }
  const char *device = record->text + KP_MIN(strlen(record->text) + 1, record->text_bytes);
  named->kind = (kp_kind)record->value;
  named->members = kp_event_keep_name(c, record->text, kp_kind_name(named->kind));
  named->device = *device ? kp_event_keep_member(c, "\"device\":", device, NULL) : NULL;
  return true;
}

static bool take_call(kp_conversion *c, const kp_timeline_record *record) {
  tree *t = c->current;
  node *of = KP_LIST_ROW(node, &c->nodes, &c->memory.arena, t->key.number, record->subject);
  if (!of || record->type == KP_RECORD_NAME) {
    return of && take_name(c, of, record);
  }
  if (!of->members) {
    return kp_timeline_reject(c->reader, "is of a call that has no name");
  }
  if (record->type == KP_RECORD_OPEN) {
    if (t->listed_count < KP_MOST_OPEN_RECORDS) {
      t->open[t->listed_count].of = of;
      t->open[t->listed_count++].start_ticks = record->value;
      t->open_count = KP_MAX(t->open_count, t->listed_count);
    }
    return true;
  }
  // If the file is cut before the open calls are listed again, what has ended must not be one.
  while (t->open_count && t->open[t->open_count - 1].start_ticks >= record->value) {
    t->open_count--;
  }
  if (record->type == KP_RECORD_CALL) {
    put_call(c, (slice){of, t->tid, record->value, record->at_ticks});
  } else {
    put_overlap(c, of, record);
  }
  return true;
}

static bool take_thread(kp_conversion *c, const kp_timeline_record *record) {
  uint64_t number = record->subject & UINT32_MAX;
  thread *named = KP_LIST_ROW(thread, &c->threads, &c->memory.arena, number);
  c->current = KP_LIST_ROW(tree, &c->trees, &c->memory.arena, record->subject >> 32);
  if (!named || !c->current) {
    return false;
  }
  if (!named->tid) {
    named->tid = ++c->trace->threads;
    KP_LOCAL_OUT(title, 32);
    kp_out_format(&title, "thread %zu", (size_t)number);
    kp_event_put_title(c, "thread", named->tid, kp_out_string(&title), number);
  }
  c->current->tid = named->tid;
  return true;
}

static bool take_record(kp_conversion *c, const kp_timeline_record *record) {
  if (c->current && c->current->is_listing && record->type != KP_RECORD_OPEN) {
    c->current->is_listing = false;
    c->current->open_count = c->current->listed_count;
  }
  if (record->type == KP_RECORD_THREAD) {
    return take_thread(c, record);
  }
  if (record->type == KP_RECORD_END) {
    return true;
  }
  if (record->type >= KP_RECORD_WORK_NAME) {
    return kp_streams_take(c, record);
  }
  if (!c->current) {
    return kp_timeline_reject(c->reader, "belongs to no thread");
  }
  c->current->last_ticks = KP_MAX(c->current->last_ticks, record->at_ticks);
  switch (record->type) {
  case KP_RECORD_OPEN_CALLS:
    c->current->is_listing = true;
    c->current->listed_count = 0;
    return true;
  case KP_RECORD_SECTION_START:
  case KP_RECORD_SECTION_STOP:
    put_section(c, record);
    return true;
  case KP_RECORD_MARK:
    put_mark(c, record);
    return true;
  case KP_RECORD_MEMORY:
    put_memory(c, record);
    return true;
  default:
    return take_call(c, record);
  }
}

static void put_unfinished_calls(kp_conversion *c) {
  KP_EACH (tree, t, c->trees.rows) {
    put_held_fences(c, t, t->fence_count);
    for (size_t i = 0; i < t->open_count; i++) {
      put_slice(c, (slice){t->open[i].of, t->tid, t->open[i].start_ticks, t->last_ticks}, true);
    }
  }
}

bool kp_perfetto_add(kp_perfetto *trace, kp_timeline_reader *reader,
                     const kp_timeline_survey *survey) {
  kp_conversion c = {.trace = trace, .reader = reader, .survey = survey, .out = trace->out};
  kp_scratch_init(&c.memory);
  trace->processes++;
  const kp_timeline_header *header = &reader->header;
  KP_LOCAL_OUT(title, 256);
  kp_out_format(&title, "rank %u: %s on %s, pid %u", header->rank, header->program, header->host,
                header->pid);
  kp_event_put_title(&c, "process", trace->threads + 1, kp_out_string(&title), header->rank);
  kp_timeline_record record;
  for (uint64_t i = 0; i < survey->records && !c.memory.arena.failed; i++) {
    if (!kp_timeline_next(reader, &record) || !take_record(&c, &record)) {
      break;
    }
  }
  if (c.memory.arena.failed) {
    (void)snprintf(reader->problem, sizeof reader->problem,
                   "there is not enough memory for its names");
  }
  put_unfinished_calls(&c);
  kp_scratch_release(&c.memory);
  return !*reader->problem;
}

// The first event is one that viewers pass over, so that every later one starts with a comma.
void kp_perfetto_open(kp_perfetto *trace) {
  kp_out_text(trace->out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                          "{\"ph\":\"M\",\"pid\":1,\"tid\":1,\"name\":\"written_by\","
                          "\"args\":{\"name\":\"kp " KP_VERSION "\"}}");
}

void kp_perfetto_close(kp_perfetto *trace) {
  kp_out_text(trace->out, "\n]}\n");
}
