// Sections, marks and DualViews.
#include "plugin/probes/annotations.h"
#include "plugin/core/sections.h"
#include "plugin/entry/entry.h"

void kokkosp_create_profile_section(const char *label, uint32_t *id) {
  if (id) {
    kp_recorder *recorder = kp_this_recorder();
    *id = kp_lifecycle_is_active() ? kp_section_create(kp_text_or_empty(label)) : KP_NO_SECTION;
    kp_relay_create_section(recorder, label, *id);
  }
}

void kokkosp_start_profile_section(uint32_t id) {
  kp_recorder *recorder = kp_this_recorder();
  if (recorder) {
    kp_section_start(recorder, id);
  }
  kp_relay_section(recorder, kp_next_tool.start_section, id, false);
}

void kokkosp_stop_profile_section(uint32_t id) {
  uint64_t now = kp_clock_ticks();
  kp_recorder *recorder = kp_this_recorder();
  if (recorder) {
    kp_section_stop(recorder, id, now);
  }
  kp_relay_section(recorder, kp_next_tool.stop_section, id, false);
}

// The id is free for another section only once the next tool's has been forgotten.
void kokkosp_destroy_profile_section(uint32_t id) {
  kp_recorder *recorder = kp_this_recorder();
  kp_relay_section(recorder, kp_next_tool.destroy_section, id, true);
  if (kp_lifecycle_is_active()) {
    kp_section_destroy(recorder, id);
  }
}

// `side` is NULL for a mark.
static kp_recorder *take_note(kp_log_event event, const char *callback, const char *label,
                              const char *side) {
  kp_recorder *recorder = kp_this_recorder();
  if (!recorder || !((kp_traced_events & event) || recorder->track.buffer)) {
    return recorder;
  }
  uint64_t since = kp_clock_ticks();
  if (kp_trace_wants(event, label)) {
    kp_trace_note(&recorder->tracer, callback, label, side);
  }
  kp_recorder_pause_since(recorder, since);
  if (recorder->track.buffer) {
    KP_LOCAL_OUT(name, 1024);
    if (side) {
      kp_out_format(&name, "%s (%s): %s", callback, side, label);
    }
    kp_timeline_add(recorder, KP_RECORD_MARK, (kp_long_record){.at_ticks = since},
                    side ? kp_out_string(&name) : label);
  }
  return recorder;
}

static kp_recorder *dual_view_event(const char *callback, const char *label, bool device,
                                    kp_dual_view_action action) {
  kp_recorder *recorder =
      take_note(KP_LOG_DUALVIEWS, callback, kp_text_or_empty(label), device ? "device" : "host");
  if (kp_lifecycle_is_active()) {
    kp_notes_dual_view(kp_text_or_empty(label), action);
  }
  return recorder;
}

void kokkosp_dual_view_sync(const char *label, const void *address, bool to_device) {
  kp_recorder *recorder = dual_view_event("dual_view_sync", label, to_device,
                                          to_device ? KP_SYNC_TO_DEVICE : KP_SYNC_TO_HOST);
  KP_RELAY(recorder, kp_next_tool.dual_view_sync, (label, address, to_device));
}

void kokkosp_dual_view_modify(const char *label, const void *address, bool on_device) {
  kp_recorder *recorder = dual_view_event("dual_view_modify", label, on_device,
                                          on_device ? KP_MODIFY_ON_DEVICE : KP_MODIFY_ON_HOST);
  KP_RELAY(recorder, kp_next_tool.dual_view_modify, (label, address, on_device));
}

void kokkosp_profile_event(const char *label) {
  kp_recorder *recorder = take_note(KP_LOG_MARKS, "profile_event", kp_text_or_empty(label), NULL);
  if (kp_lifecycle_is_active()) {
    kp_notes_mark(kp_text_or_empty(label));
  }
  KP_RELAY(recorder, kp_next_tool.mark, (label));
}
