// Allocations and deep copies.
#include "plugin/entry/entry.h"
#include "plugin/output/autosave.h"
#include "plugin/probes/memory/ledger.h"
#include "plugin/sys/process.h"

typedef struct {
  char text[sizeof(kp_space_handle) + 1];
} space_name;

KP_INLINE kp_place place_of(space_name *name, const kp_space_handle *space, const char *label,
                            const void *address) {
  // Kokkos pads a name with zeros, but may leave the last byte unset.
  if (KP_LIKELY(!space->name[sizeof space->name - 2])) {
    return (kp_place){space->name, kp_text_or_empty(label), address};
  }
  memcpy(name->text, space->name, sizeof space->name);
  name->text[sizeof space->name] = '\0';
  return (kp_place){name->text, kp_text_or_empty(label), address};
}

KP_INLINE void trace_memory(kp_recorder *recorder, const char *callback, const kp_place *place,
                            uint64_t bytes) {
  if (recorder && (kp_traced_events & KP_LOG_MEMORY)) {
    uint64_t since = kp_clock_ticks();
    if (kp_trace_matches(place->label)) {
      kp_trace_memory(&recorder->tracer, callback, place, bytes);
    }
    kp_recorder_pause_since(recorder, since);
  }
}

KP_INLINE void add_to_timeline(kp_recorder *recorder, const char *space) {
  if (KP_UNLIKELY(recorder && recorder->track.buffer)) {
    kp_long_record record = {.value = kp_ledger_live_bytes(space), .at_ticks = kp_clock_ticks()};
    kp_timeline_add(recorder, KP_RECORD_MEMORY, record, space);
  }
}

static void record_allocation(kp_recorder *recorder, const kp_place *place, uint64_t bytes) {
  kp_origin origin = {.node = recorder->top->node};
  if (KP_UNLIKELY(recorder->number && !recorder->open_kernels && kp_process_in_openmp_team())) {
    origin.foreign_kernel = kp_threads_open_host_kernel(NULL);
  }
  if (KP_UNLIKELY(kp_options.stacks)) {
    uint64_t since = kp_clock_ticks();
    origin.stack = kp_stacks_capture();
    kp_recorder_pause_since(recorder, since);
  }
  uint64_t now = kp_ledger_allocate(&origin, place, bytes);
  add_to_timeline(recorder, place->space);
  if (KP_UNLIKELY((now && now >= recorder->wake_ticks) ||
                  KP_PEEK(kp_ledger.peak_bytes) >= KP_PEEK(kp_autosave_level_bytes))) {
    kp_recorder_wake(recorder, kp_clock_ticks());
  }
}

void kokkosp_allocate_data(kp_space_handle space, const char *label, const void *address,
                           uint64_t bytes) {
  kp_recorder *recorder = kp_this_recorder();
  if (recorder || kp_lifecycle_is_active()) {
    space_name name;
    kp_place place = place_of(&name, &space, label, address);
    trace_memory(recorder, "allocate_data", &place, bytes);
    if (recorder) {
      record_allocation(recorder, &place, bytes);
    } else {
      kp_ledger_allocate(&(kp_origin){0}, &place, bytes);
    }
  }
  KP_RELAY(recorder, kp_next_tool.allocate, (space, label, address, bytes));
}

void kokkosp_deallocate_data(kp_space_handle space, const char *label, const void *address,
                             uint64_t bytes) {
  kp_recorder *recorder = kp_this_recorder();
  if (recorder || kp_lifecycle_is_active()) {
    space_name name;
    kp_place place = place_of(&name, &space, label, address);
    trace_memory(recorder, "deallocate_data", &place, bytes);
    kp_ledger_free(&place, bytes);
    add_to_timeline(recorder, place.space);
  }
  KP_RELAY(recorder, kp_next_tool.deallocate, (space, label, address, bytes));
}

void kokkosp_begin_deep_copy(kp_space_handle to, const char *destination, const void *to_address,
                             kp_space_handle from, const char *source, const void *from_address,
                             uint64_t bytes) {
  kp_recorder *recorder = kp_this_recorder();
  KP_RELAY(recorder, kp_next_tool.begin_copy,
           (to, destination, to_address, from, source, from_address, bytes));
  if (recorder) {
    space_name names[2];
    kp_place to_place = place_of(&names[0], &to, destination, to_address);
    kp_place from_place = place_of(&names[1], &from, source, from_address);
    kp_recorder_begin_copy(recorder, &to_place, &from_place, bytes);
  } else if (kp_lifecycle_is_active()) {
    kp_threads_count_lost(KP_COPY);
  }
}

void kokkosp_end_deep_copy(void) {
  uint64_t now = kp_clock_ticks();
  kp_recorder *recorder = kp_this_recorder();
  if (recorder) {
    kp_recorder_end(recorder, KP_COPY, KP_COPY_ID, now, NULL);
  }
  KP_RELAY(recorder, kp_next_tool.end_copy, ());
}
