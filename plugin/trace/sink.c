#include "plugin/trace/sink.h"

#include "common/base/escape.h"
#include "plugin/host/sync.h"
#include "plugin/io/console.h"
#include "plugin/io/io.h"
#include "plugin/io/stream.h"
#include "plugin/io/warnings.h"
#include "plugin/setup/pattern.h"

enum {
  BUFFER_BYTES = 256 << 10
};

// One buffer for all threads, so that the file has their lines in the order of events.
static struct {
  kp_lock lock;
  bool is_open;
  bool unbuffered;
  bool writing;
  size_t written_bytes; // Of the buffer, by a flush that could not take the lock.
  kp_stream stream;
  kp_out out;
  char buffer[BUFFER_BYTES];
} file;

static void write_out(size_t used) {
  if (file.writing || used <= file.written_bytes) {
    return;
  }
  file.writing = true;
  int error =
      kp_stream_write(&file.stream, file.buffer + file.written_bytes, used - file.written_bytes);
  file.written_bytes = used;
  file.writing = false;
  if (error) {
    kp_warn(KP_WARN_TRACE_FILE, "cannot write the trace to %s: %s. The trace stops here.",
            kp_excerpt_of(file.stream.path).text, kp_io_error_text(error));
  }
}

static void drain(kp_out *out) {
  write_out(out->used);
  out->used = 0;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  file.written_bytes = 0;
}

void kp_sink_open(const char *target) {
  if (strcmp(target, "stderr") == 0) {
    return;
  }
  kp_out path = kp_out_over(file.stream.path, sizeof file.stream.path);
  kp_pattern_expand(&path, target, ".log", KP_RANK_IF_NEEDED);
  kp_out_string(&path);
  int error = kp_stream_open(&file.stream);
  if (error) {
    kp_warn(KP_WARN_TRACE_FILE, "cannot open %s for the trace: %s. Tracing to stderr instead.",
            kp_excerpt_of(file.stream.path).text, kp_io_error_text(error));
    return;
  }
  file.out = (kp_out){.data = file.buffer, .capacity = sizeof file.buffer, .drain = drain};
  file.unbuffered = !S_ISREG(file.stream.identity.st_mode); // Somebody is reading along.
  file.is_open = true;
}

void kp_sink_write(const char *line, size_t bytes) {
  if (!file.is_open) {
    kp_console_write(line, bytes);
  } else if (kp_lock_acquire(&file.lock)) {
    if (bytes > file.out.capacity - file.out.used) {
      kp_out_flush(&file.out); // Whole lines only, in case the run is killed.
    }
    kp_out_bytes(&file.out, line, bytes);
    if (file.unbuffered) {
      kp_out_flush(&file.out);
    }
    kp_lock_release(&file.lock);
  }
}

void kp_sink_flush(bool from_now_on) {
  if (!file.is_open) {
    return;
  }
  if (kp_lock_acquire_within(&file.lock, KP_REPORT_PATIENCE_MS)) {
    kp_out_flush(&file.out);
    file.unbuffered |= from_now_on;
    kp_lock_release(&file.lock);
  } else if (kp_lock_is_mine(&file.lock)) {
    write_out(file.out.used); // A signal interrupted the holder, who may yet go on.
  }
}
