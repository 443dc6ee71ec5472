#include "cli/timeline/perfetto.h"

#include "common/base/list.h"
#include "common/base/scratch.h"
#include "common/json/writer.h"
#include "common/model/kind.h"

#include <math.h>

#define LATEST_NS 4e18

typedef struct {
  kp_entry entry;
  struct {
    uint64_t tree, index;
  } key;
  const char *members; // Its name and category as JSON. NULL until it is named.
  const char *device;  // As JSON, or NULL.
} node;

typedef struct {
  kp_entry entry;
  struct {
    uint64_t number;
  } key;
  size_t tid;
} thread;

// A recorder, which serves one thread after another.
typedef struct {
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
} tree;

typedef struct {
  kp_perfetto *trace;
  kp_timeline_reader *reader;
  const kp_timeline_survey *survey;
  kp_out *out;
  kp_scratch memory;
  kp_list nodes, threads, trees;
  tree *current;
} conversion;

bool kp_timeline_take_survey(kp_timeline_reader *reader, kp_timeline_survey *survey) {
  const kp_timeline_header *header = &reader->header;
  *survey = (kp_timeline_survey){.header = *header, .ns_per_tick = 1};
  // The rate over the longest stretch serves for all, or slices would not nest.
  uint64_t latest_ticks = header->origin_ticks;
  for (kp_timeline_record record; kp_timeline_next(reader, &record); survey->records++) {
    survey->is_whole = record.type == KP_RECORD_END;
    if (record.type == KP_RECORD_THREAD && record.at_ticks > latest_ticks) {
      latest_ticks = record.at_ticks;
      survey->ns_per_tick = (double)record.value / (double)(latest_ticks - header->origin_ticks);
    }
  }
  return !*reader->problem;
}

static uint64_t ns_at(const conversion *c, uint64_t ticks) {
  uint64_t origin_ticks = c->reader->header.origin_ticks;
  double since_origin = (double)(ticks - KP_MIN(ticks, origin_ticks)) * c->survey->ns_per_tick;
  return KP_MIN(c->survey->header.origin_ns - c->trace->origin_ns, (uint64_t)LATEST_NS) +
         (uint64_t)fmin(since_origin, LATEST_NS);
}

static void put_microseconds(kp_out *out, const char *key, uint64_t ns) {
  kp_out_text(out, key);
  kp_out_decimal(out, ns / 1000);
  char decimals[] = {'.', (char)('0' + ns / 100 % 10), (char)('0' + ns / 10 % 10),
                     (char)('0' + ns % 10)};
  kp_out_bytes(out, decimals, sizeof decimals);
}

static void put_string(kp_out *out, const char *key, const char *text) {
  kp_out_text(out, key);
  kp_json_string(&(kp_json){.out = out}, NULL, text);
}

static void open_event(const conversion *c, const char *phase, size_t tid) {
  kp_out_text(c->out, ",\n{\"ph\":\"");
  kp_out_text(c->out, phase);
  kp_out_text(c->out, "\",\"pid\":");
  kp_out_decimal(c->out, c->trace->processes);
  kp_out_text(c->out, ",\"tid\":");
  kp_out_decimal(c->out, tid);
}

static void open_timed_event(const conversion *c, const char *phase, uint64_t ticks) {
  open_event(c, phase, c->current->tid);
  put_microseconds(c->out, ",\"ts\":", ns_at(c, ticks));
}

static void put_title(const conversion *c, const char *of, size_t tid, const char *title,
                      uint64_t place) {
  open_event(c, "M", tid);
  kp_out_format(c->out, ",\"name\":\"%s_name\"", of);
  put_string(c->out, ",\"args\":{\"name\":", title);
  kp_out_text(c->out, "}}");
  open_event(c, "M", tid);
  kp_out_format(c->out, ",\"name\":\"%s_sort_index\",\"args\":{\"sort_index\":%zu}}", of,
                (size_t)place);
}

static void close_call(const conversion *c, const node *of, bool unfinished) {
  kp_out_text(c->out, of->members);
  if (of->device || unfinished) {
    kp_out_format(c->out, ",\"args\":{%s%s%s}", of->device ? of->device : "",
                  of->device && unfinished ? "," : "", unfinished ? "\"unfinished\":true" : "");
  }
  kp_out_char(c->out, '}');
}

static void put_slice(const conversion *c, const node *of, uint64_t start_ticks, uint64_t end_ticks,
                      bool unfinished) {
  open_timed_event(c, "X", start_ticks);
  put_microseconds(c->out,
                   ",\"dur\":", ns_at(c, KP_MAX(end_ticks, start_ticks)) - ns_at(c, start_ticks));
  close_call(c, of, unfinished);
}

// Slices on a thread's track must nest, so these get a track of their own.
static void put_overlap(const conversion *c, const node *of, const kp_timeline_record *record) {
  c->trace->overlaps++;
  for (int end = 0; end < 2; end++) {
    open_timed_event(c, end ? "e" : "b",
                     end ? KP_MAX(record->at_ticks, record->value) : record->value);
    kp_out_format(c->out, ",\"id\":\"overlap %zu\"", c->trace->overlaps);
    close_call(c, of, false);
  }
}

static void put_section(const conversion *c, const kp_timeline_record *record) {
  open_timed_event(c, record->type == KP_RECORD_SECTION_START ? "b" : "e", record->at_ticks);
  kp_out_format(c->out, ",\"cat\":\"section\",\"id\":\"section %zu.%zu\"", c->trace->processes,
                (size_t)record->subject);
  put_string(c->out, ",\"name\":", record->text);
  kp_out_char(c->out, '}');
}

static void put_mark(const conversion *c, const kp_timeline_record *record) {
  open_timed_event(c, "i", record->at_ticks);
  put_string(c->out, ",\"cat\":\"mark\",\"s\":\"t\",\"name\":", record->text);
  kp_out_char(c->out, '}');
}

static void put_memory(const conversion *c, const kp_timeline_record *record) {
  open_timed_event(c, "C", record->at_ticks);
  put_string(c->out, ",\"cat\":\"memory\",\"name\":", record->text);
  kp_out_format(c->out, ",\"args\":{\"bytes\":%zu}}", (size_t)record->value);
}

static const char *keep_member(conversion *c, const char *key, const char *text, const char *kind) {
  size_t bytes = 6 * strlen(text) + 64; // \u0000 is the longest escape.
  char *kept = kp_arena_alloc(&c->memory.arena, bytes);
  if (kept) {
    kp_out out = kp_out_over(kept, bytes);
    put_string(&out, key, text);
    if (kind) {
      put_string(&out, ",\"cat\":", kind);
    }
  }
  return kept;
}

static bool take_name(conversion *c, node *named, const kp_timeline_record *record) {
  if (record->value == KP_SECTION || record->value >= KP_KIND_COUNT || named->members) {
    return kp_timeline_reject(c->reader, "names a call twice, or one of no known kind");
  }
  const char *device = record->text + KP_MIN(strlen(record->text) + 1, record->text_bytes);
  named->members = keep_member(c, ",\"name\":", record->text, kp_kind_name((kp_kind)record->value));
  named->device = *device ? keep_member(c, "\"device\":", device, NULL) : NULL;
  return true;
}

static bool take_call(conversion *c, const kp_timeline_record *record) {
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
    put_slice(c, of, record->value, record->at_ticks, false);
  } else {
    put_overlap(c, of, record);
  }
  return true;
}

static bool take_thread(conversion *c, const kp_timeline_record *record) {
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
    put_title(c, "thread", named->tid, kp_out_string(&title), number);
  }
  c->current->tid = named->tid;
  return true;
}

static bool take_record(conversion *c, const kp_timeline_record *record) {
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

static void put_unfinished_calls(conversion *c) {
  KP_EACH (tree, t, c->trees.rows) {
    c->current = t;
    for (size_t i = 0; i < t->open_count; i++) {
      put_slice(c, t->open[i].of, t->open[i].start_ticks, t->last_ticks, true);
    }
  }
}

bool kp_perfetto_add(kp_perfetto *trace, kp_timeline_reader *reader,
                     const kp_timeline_survey *survey) {
  conversion c = {.trace = trace, .reader = reader, .survey = survey, .out = trace->out};
  kp_scratch_init(&c.memory);
  trace->processes++;
  const kp_timeline_header *header = &reader->header;
  KP_LOCAL_OUT(title, 256);
  kp_out_format(&title, "rank %u: %s on %s, pid %u", header->rank, header->program, header->host,
                header->pid);
  put_title(&c, "process", trace->threads + 1, kp_out_string(&title), header->rank);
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
