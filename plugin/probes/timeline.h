// KP_TIMELINE: every event, through a buffer for each thread, into one file.
#pragma once

#include "common/timeline/format.h"
#include "plugin/core/node.h"

struct kp_recorder;

// One thread's part. Only that thread adds to the buffer, but any may write it out.
typedef struct {
  char *buffer; // NULL without a timeline.
  size_t used;
  uint64_t due_ticks; // When the buffer is written even if it is not full.
  bool has_joined;    // Even if there was no memory for a buffer.
  // These belong to the holder of the file's lock.
  size_t written;
  const kp_node *last_named;
} kp_track;

void kp_timeline_start(void);
// Gives the calling thread's recorder its buffer, if there is a timeline.
void kp_timeline_join(struct kp_recorder *recorder);

// These are for a recorder that has a buffer, and its own thread. Times are on the process's clock.
void kp_timeline_add_call(struct kp_recorder *recorder, const kp_node *node, uint64_t start_ticks,
                          uint64_t end_ticks);
void kp_timeline_add(struct kp_recorder *recorder, kp_record_type type, kp_long_record record,
                     const char *text);

// Write out what one thread, or each, has recorded and has open. Safe in a signal handler.
void kp_timeline_flush(struct kp_recorder *recorder);
void kp_timeline_flush_all(bool is_ending);
