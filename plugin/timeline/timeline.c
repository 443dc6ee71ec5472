#include "plugin/timeline/timeline.h"

#include "common/base/escape.h"
#include "plugin/device/device.h"
#include "plugin/host/process.h"
#include "plugin/io/io.h"
#include "plugin/io/stream.h"
#include "plugin/io/warnings.h"
#include "plugin/record/threads.h"
#include "plugin/setup/pattern.h"

#include <time.h>

enum {
  BUFFER_BYTES = 64 << 10,
  LONGEST_TEXT_BYTES = BUFFER_BYTES / 2,
  NS_BETWEEN_WRITES = 1000000000, // What SIGKILL can take from a run with few events.
};

static struct {
  kp_lock lock;
  bool is_open;
  kp_stream stream;
  kp_out out;
  char staging[16 << 10];
} file;

static void write_bytes(const char *data, size_t bytes) {
  int error = kp_stream_write(&file.stream, data, bytes);
  if (error) {
    kp_warn(KP_WARN_TIMELINE, "cannot write the timeline to %s: %s. The timeline stops here.",
            kp_excerpt_of(file.stream.path).text, kp_io_error_text(error));
  }
}

static void drain(kp_out *out) {
  write_bytes(out->data, out->used);
}

static uint64_t ns_since_origin(void) {
  return kp_clock_monotonic_ns() - kp_clock_origin_ns();
}

static void write_header(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  kp_timeline_header header = {
      .version = KP_TIMELINE_VERSION,
      .rank = kp_process_rank(),
      .pid = (uint32_t)kp_process.pid,
      .world_size = (uint32_t)KP_MAX(kp_process.world_size, 0),
      .run = (uint32_t)kp_hash_bytes(kp_process.launch, strlen(kp_process.launch),
                                     kp_hash_bytes(kp_process.job, strlen(kp_process.job), 0)),
      .origin_ticks = kp_clock_origin_ticks(),
      .origin_ns = (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec - ns_since_origin(),
  };
  memcpy(header.magic, KP_TIMELINE_MAGIC, sizeof header.magic);
  memcpy(header.host, kp_process.host, sizeof header.host - 1);
  memcpy(header.program, kp_process.program, sizeof header.program - 1);
  write_bytes((const char *)&header, sizeof header);
}

void kp_timeline_start(void) {
  if (!kp_options.timeline) {
    return;
  }
  kp_out path = kp_out_over(file.stream.path, sizeof file.stream.path);
  kp_pattern_expand(&path, kp_options.output, "", KP_RANK_IF_NEEDED);
  kp_out_text(&path, ".timeline");
  kp_out_string(&path);
  int error = kp_stream_open(&file.stream);
  if (error) {
    kp_warn(KP_WARN_TIMELINE, "cannot open %s for the timeline: %s. KP_OUTPUT sets another place.",
            kp_excerpt_of(file.stream.path).text, kp_io_error_text(error));
    return;
  }
  file.out = (kp_out){.data = file.staging, .capacity = sizeof file.staging, .drain = drain};
  write_header();
  file.is_open = true;
}

static uint64_t next_due_ticks(uint64_t now) {
  return now + (uint64_t)(NS_BETWEEN_WRITES / kp_clock_rough_ns_per_tick);
}

void kp_timeline_join(kp_recorder *recorder) {
  kp_track *track = &recorder->track;
  if (!file.is_open || track->has_joined) {
    return;
  }
  track->has_joined = true;
  track->last_named = &recorder->tree.root;
  track->due_ticks = next_due_ticks(kp_clock_ticks());
  KP_POKE(track->buffer, kp_arena_alloc(&recorder->tree.work.arena, BUFFER_BYTES));
  if (!track->buffer) {
    kp_warn(KP_WARN_TIMELINE, "there is no memory for a thread's timeline, so it has none.");
  }
}

static void put_record(kp_out *out, kp_record_type type, kp_long_record record) {
  record.type = KP_FIRST_RECORD_TYPE + type;
  kp_out_bytes(out, (const char *)&record, sizeof record);
}

static void put_padding(kp_out *out, size_t text_bytes) {
  kp_out_bytes(out, (char[8]){0}, kp_record_padded(text_bytes) - text_bytes);
}

static void put_name(const kp_node *node) {
  KP_LOCAL_OUT(device, 32);
  if (kp_kind_is_kernel(kp_node_kind(node)) && !kp_node_is_other(node)) {
    kp_device_write_name(&device, kp_node_device(node));
  }
  size_t name_bytes = strnlen(node->name, KP_LONGEST_RECORD_TEXT - sizeof device_buffer);
  size_t bytes = name_bytes + 1 + device.used;
  put_record(&file.out, KP_RECORD_NAME,
             (kp_long_record){.text_bytes = (uint32_t)bytes,
                              .value = kp_node_kind(node),
                              .subject = node->index});
  kp_out_bytes(&file.out, node->name, name_bytes);
  kp_out_char(&file.out, '\0');
  kp_out_bytes(&file.out, device.data, device.used);
  put_padding(&file.out, bytes);
}

static void put_new_names(kp_track *track) {
  for (const kp_node *next; (next = KP_PEEK(track->last_named->next_created));) {
    put_name(track->last_named = next);
  }
}

// A call is recorded when it ends, so these are all that a crash leaves of the ones still open.
static void put_open_calls(const kp_recorder *recorder, uint64_t now) {
  put_record(&file.out, KP_RECORD_OPEN_CALLS, (kp_long_record){.at_ticks = now});
  const kp_frame *top = KP_PEEK(recorder->top);
  for (const kp_frame *frame = top - top->depth + 1;
       frame <= top && frame->depth <= KP_MOST_OPEN_RECORDS; frame++) {
    const kp_node *node = KP_PEEK(frame->node);
    if (!node->is_filtered && node->index <= recorder->track.last_named->index) {
      put_record(&file.out, KP_RECORD_OPEN,
                 (kp_long_record){
                     .at_ticks = now,
                     .value = KP_MAX(KP_PEEK(frame->clock_ticks), KP_PEEK(frame->nests_from_ticks)),
                     .subject = node->index});
    }
  }
}

// With the lock held.
static void write_track(kp_recorder *recorder) {
  kp_track *track = &recorder->track;
  size_t used = KP_PEEK(track->used); // First, so that every node in it has its name by then.
  kp_instant now = kp_clock_instant();
  put_record(
      &file.out, KP_RECORD_THREAD,
      (kp_long_record){.at_ticks = now.ticks,
                       .value = now.ns - kp_clock_origin_ns(),
                       .subject = recorder->number << 32 | KP_PEEK(recorder->tracer.thread)});
  put_new_names(track);
  kp_out_flush(&file.out);
  write_bytes(track->buffer + track->written, used - track->written);
  track->written = used;
  put_open_calls(recorder, kp_clock_ticks());
  kp_out_flush(&file.out);
}

void kp_timeline_flush(kp_recorder *recorder) {
  if (KP_PEEK(recorder->track.buffer) &&
      kp_lock_acquire_within(&file.lock, KP_REPORT_PATIENCE_MS)) {
    write_track(recorder);
    kp_lock_release(&file.lock);
  }
}

void kp_timeline_flush_all(bool is_ending) {
  for (kp_recorder *recorder = kp_threads_first(); recorder; recorder = KP_PEEK(recorder->next)) {
    kp_timeline_flush(recorder);
  }
  if (is_ending && file.is_open && kp_lock_acquire_within(&file.lock, KP_REPORT_PATIENCE_MS)) {
    put_record(&file.out, KP_RECORD_END, (kp_long_record){0});
    kp_out_flush(&file.out);
    kp_lock_release(&file.lock);
  }
}

// False if a signal handler has interrupted this thread's own write.
static KP_COLD bool empty_buffer(kp_recorder *recorder) {
  uint64_t since = kp_clock_ticks();
  if (!kp_lock_acquire(&file.lock)) {
    return false;
  }
  write_track(recorder);
  recorder->track.written = 0;
  KP_POKE(recorder->track.used, 0);
  kp_lock_release(&file.lock);
  recorder->track.due_ticks = next_due_ticks(kp_recorder_pause_since(recorder, since));
  return true;
}

KP_INLINE bool make_room(kp_recorder *recorder, size_t bytes) {
  return KP_LIKELY(recorder->track.used + bytes <= BUFFER_BYTES) || empty_buffer(recorder);
}

// Writing comes after adding, so that no call is missing from both the records and the stack.
KP_INLINE void count_in(kp_recorder *recorder, size_t bytes, uint64_t now) {
  kp_track *track = &recorder->track;
  KP_BUMP(track->used, bytes);
  if (KP_UNLIKELY(track->used > BUFFER_BYTES - sizeof(kp_long_record) || now >= track->due_ticks)) {
    empty_buffer(recorder);
  }
}

void kp_timeline_add(kp_recorder *recorder, kp_record_type type, kp_long_record record,
                     const char *text) {
  record.text_bytes = (uint32_t)strnlen(text, LONGEST_TEXT_BYTES);
  size_t bytes = sizeof record + kp_record_padded(record.text_bytes);
  if (make_room(recorder, bytes)) {
    kp_out out = {.data = recorder->track.buffer + recorder->track.used, .capacity = bytes};
    put_record(&out, type, record);
    kp_out_bytes(&out, text, record.text_bytes);
    put_padding(&out, record.text_bytes);
    count_in(recorder, bytes, record.at_ticks);
  }
}

void kp_timeline_add_call(kp_recorder *recorder, const kp_node *node, uint64_t start_ticks,
                          uint64_t end_ticks) {
  uint64_t ticks = kp_ticks_between(start_ticks, end_ticks);
  if (KP_UNLIKELY(ticks > UINT32_MAX)) {
    kp_timeline_add(
        recorder, KP_RECORD_CALL,
        (kp_long_record){.at_ticks = end_ticks, .value = start_ticks, .subject = node->index}, "");
  } else if (make_room(recorder, sizeof(kp_short_record))) {
    kp_short_record record = {node->index, (uint32_t)ticks, end_ticks};
    memcpy(recorder->track.buffer + recorder->track.used, &record, sizeof record);
    count_in(recorder, sizeof record, end_ticks);
  }
}
