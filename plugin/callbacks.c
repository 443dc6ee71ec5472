// What Kokkos calls. Each callback hands over to the module that owns its subject.
#include "plugin/abi.h"
#include "plugin/host/demangle.h"
#include "plugin/host/process.h"
#include "plugin/lifecycle.h"
#include "plugin/memory/ledger.h"
#include "plugin/record/fence.h"
#include "plugin/record/notes.h"
#include "plugin/record/sections.h"
#include "plugin/record/threads.h"
#include "plugin/watch/series.h"

// NULL when the tool is not recording, or has no memory for this thread.
KP_INLINE kp_recorder *this_recorder(void) {
  kp_recorder *recorder = kp_threads_quick();
  if (KP_LIKELY(recorder)) {
    return recorder;
  }
  return kp_lifecycle_ensure_recording() ? kp_threads_attach() : NULL;
}

KP_INLINE const char *text_or_empty(const char *text) {
  return KP_LIKELY(text) ? text : "";
}

void kokkosp_init_library(int load_sequence, uint64_t interface_version, uint32_t device_count,
                          kp_device_info *devices) {
  (void)load_sequence, (void)interface_version, (void)device_count, (void)devices;
  kp_lifecycle_init();
}

void kokkosp_finalize_library(void) {
  kp_lifecycle_finalize();
}

void kokkosp_parse_args(int argc, char **argv) {
  kp_lifecycle_take_arguments(argc, argv);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is Kokkos's.
void kokkosp_print_help(char *program) {
  (void)program;
  kp_lifecycle_help();
}

void kokkosp_declare_metadata(const char *key, const char *value) {
  if (kp_lifecycle_is_active()) {
    kp_notes_metadata(text_or_empty(key), text_or_empty(value));
    if (key && value && strcmp(key, "Kokkos Version") == 0) {
      kp_demangle_note_version(value);
    }
  }
}

void kokkosp_request_tool_settings(uint32_t setting_count, kp_tool_settings *settings) {
  (void)setting_count;
  if (settings) {
    settings->requires_global_fencing = false;
  }
}

void kokkosp_provide_tool_programming_interface(uint32_t action_count, kp_tool_interface actions) {
  kp_fence_provide(action_count ? actions.fence : NULL);
}

static __attribute__((noinline)) void begin_slowly(uint64_t key, const char *label, uint64_t *id) {
  kp_kind kind = (kp_kind)(key >> 32);
  uint64_t unused_id;
  id = id || kind == KP_REGION ? id : &unused_id;
  kp_recorder *recorder = this_recorder();
  if (recorder) {
    kp_recorder_begin(recorder, (kp_begin){key, text_or_empty(label), id});
    return;
  }
  if (id) {
    *id = KP_IGNORED_ID;
  }
  if (kp_lifecycle_is_active()) {
    kp_threads_count_lost(kind);
  }
}

KP_INLINE void begin(kp_kind kind, const char *label, uint32_t device_id, uint64_t *id) {
  uint64_t key = kp_node_key(kind, device_id);
  kp_recorder *recorder = kp_threads_quick();
  if (KP_UNLIKELY(!recorder || !label || (!id && kind != KP_REGION) ||
                  !kp_recorder_try_begin(recorder, kind, (kp_begin){key, label, id}))) {
    begin_slowly(key, label, id);
  }
}

static __attribute__((noinline)) void end_slowly(kp_kind kind, uint64_t id, uint64_t now) {
  kp_recorder *recorder = this_recorder();
  if (recorder) {
    kp_recorder_end(recorder, kind, id, now);
  }
}

KP_INLINE void end(kp_kind kind, uint64_t id) {
  uint64_t now = kp_clock_ticks();
  kp_recorder *recorder = kp_threads_quick();
  if (KP_UNLIKELY(!recorder || !kp_recorder_try_end(recorder, kind, id, now))) {
    end_slowly(kind, id, now);
  }
}

void kokkosp_begin_parallel_for(const char *label, uint32_t device_id, uint64_t *id) {
  begin(KP_FOR, label, device_id, id);
}

void kokkosp_end_parallel_for(uint64_t id) {
  end(KP_FOR, id);
}

void kokkosp_begin_parallel_reduce(const char *label, uint32_t device_id, uint64_t *id) {
  begin(KP_REDUCE, label, device_id, id);
}

void kokkosp_end_parallel_reduce(uint64_t id) {
  end(KP_REDUCE, id);
}

void kokkosp_begin_parallel_scan(const char *label, uint32_t device_id, uint64_t *id) {
  begin(KP_SCAN, label, device_id, id);
}

void kokkosp_end_parallel_scan(uint64_t id) {
  end(KP_SCAN, id);
}

void kokkosp_begin_single(const char *label, uint32_t device_id, uint64_t *id) {
  begin(KP_SINGLE, label, device_id, id);
}

void kokkosp_end_single(uint64_t id) {
  end(KP_SINGLE, id);
}

void kokkosp_begin_fence(const char *label, uint32_t device_id, uint64_t *id) {
  (void)device_id; // Often a marker rather than a device.
  begin(KP_FENCE, label, 0, id);
}

void kokkosp_end_fence(uint64_t id) {
  end(KP_FENCE, id);
}

void kokkosp_push_profile_region(const char *label) {
  begin(KP_REGION, label, 0, NULL);
}

void kokkosp_pop_profile_region(void) {
  end(KP_REGION, KP_REGION_ID);
}

void kokkosp_create_profile_section(const char *label, uint32_t *id) {
  if (id) {
    *id = kp_lifecycle_ensure_recording() ? kp_section_create(text_or_empty(label)) : KP_NO_SECTION;
  }
}

void kokkosp_start_profile_section(uint32_t id) {
  kp_recorder *recorder = this_recorder();
  if (recorder) {
    kp_section_start(recorder, id);
  }
}

void kokkosp_stop_profile_section(uint32_t id) {
  uint64_t now = kp_clock_ticks();
  kp_recorder *recorder = this_recorder();
  if (recorder) {
    kp_section_stop(recorder, id, now);
  }
}

void kokkosp_destroy_profile_section(uint32_t id) {
  if (kp_lifecycle_ensure_recording()) {
    kp_section_destroy(id);
  }
}

typedef struct {
  char text[sizeof(kp_space_handle) + 1];
} space_name;

KP_INLINE kp_place place_of(space_name *name, const kp_space_handle *space, const char *label,
                            const void *address) {
  memcpy(name->text, space->name, sizeof space->name);
  name->text[sizeof space->name] = '\0';
  return (kp_place){name->text, text_or_empty(label), address};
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
  if (KP_UNLIKELY(now && now >= recorder->wake_ticks)) {
    recorder->wake_ticks = kp_series_tick(now);
    kp_recorder_pause_since(recorder, now);
  }
}

void kokkosp_allocate_data(kp_space_handle space, const char *label, const void *address,
                           uint64_t bytes) {
  kp_recorder *recorder = this_recorder();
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
}

void kokkosp_deallocate_data(kp_space_handle space, const char *label, const void *address,
                             uint64_t bytes) {
  kp_recorder *recorder = this_recorder();
  if (recorder || kp_lifecycle_is_active()) {
    space_name name;
    kp_place place = place_of(&name, &space, label, address);
    trace_memory(recorder, "deallocate_data", &place, bytes);
    kp_ledger_free(&place, bytes);
  }
}

void kokkosp_begin_deep_copy(kp_space_handle to, const char *destination, const void *to_address,
                             kp_space_handle from, const char *source, const void *from_address,
                             uint64_t bytes) {
  kp_recorder *recorder = this_recorder();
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
  end_slowly(KP_COPY, KP_COPY_ID, kp_clock_ticks());
}

// Returns whether the tool is recording.
static bool trace_note(kp_log_event event, const char *callback, const char *label,
                       const char *side) {
  kp_recorder *recorder = this_recorder();
  if (recorder && (kp_traced_events & event)) {
    uint64_t since = kp_clock_ticks();
    if (kp_trace_matches(label)) {
      kp_trace_note(&recorder->tracer, callback, label, side);
    }
    kp_recorder_pause_since(recorder, since);
  }
  return kp_lifecycle_is_active();
}

static void dual_view_event(const char *callback, const char *label, bool device,
                            kp_dual_view_action action) {
  if (trace_note(KP_LOG_DUALVIEWS, callback, text_or_empty(label), device ? "device" : "host")) {
    kp_notes_dual_view(text_or_empty(label), action);
  }
}

void kokkosp_dual_view_sync(const char *label, const void *address, bool to_device) {
  (void)address;
  dual_view_event("dual_view_sync", label, to_device,
                  to_device ? KP_SYNC_TO_DEVICE : KP_SYNC_TO_HOST);
}

void kokkosp_dual_view_modify(const char *label, const void *address, bool on_device) {
  (void)address;
  dual_view_event("dual_view_modify", label, on_device,
                  on_device ? KP_MODIFY_ON_DEVICE : KP_MODIFY_ON_HOST);
}

void kokkosp_profile_event(const char *label) {
  if (trace_note(KP_LOG_MARKS, "profile_event", text_or_empty(label), NULL)) {
    kp_notes_mark(text_or_empty(label));
  }
}
