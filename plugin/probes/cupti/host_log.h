// Where the first thread has been lately, so that a device's idle time can be laid against it once
// the device's records have come. That thread adds to it without a lock.
#pragma once

#include "plugin/core/recorder.h"

// Time during which the first thread's innermost call was `node`. NULL if that is not known.
typedef struct {
  kp_entry entry;
  struct {
    const kp_node *node;
    uint64_t device;
  } key;
  uint64_t ticks;
} kp_host_time;

bool kp_host_log_init(kp_arena *arena);

// For each call of that thread, as it ends. Returns whether kp_host_log_make_room is due.
bool kp_host_log_add(const kp_recorder *recorder, const kp_node *node, uint64_t start_ticks,
                     uint64_t end_ticks);

// These two must not run at the same time. The first is for the log's own thread. It forgets what
// ended by `unneeded_ticks`, and if that is too little, keeps only a sample of the short calls.
void kp_host_log_make_room(uint64_t unneeded_ticks);
// Adds a stretch of time to a list of kp_host_time.
void kp_host_log_divide(kp_list *times, kp_arena *arena, uint32_t device, uint64_t from_ticks,
                        uint64_t to_ticks);
