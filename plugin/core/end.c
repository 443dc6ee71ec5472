// Closing a call when the hot path does not apply.
#include "common/base/escape.h"
#include "plugin/core/fence.h"
#include "plugin/core/parking.h"
#include "plugin/core/threads.h"
#include "plugin/output/autosave.h"
#include "plugin/output/job.h"
#include "plugin/probes/chain/relay.h"
#include "plugin/probes/memory/series.h"
#include "plugin/probes/usage.h"
#include "plugin/sys/console.h"
#include "plugin/sys/warnings.h"

#include <errno.h>

// How an end reached this recorder.
typedef struct {
  kp_kind kind;
  uint64_t id;
  uint64_t now;
  bool live; // In its own callback on this thread, so it is fenced and traced.
  kp_relay *relay;
} ending;

static void correct_self_time(kp_node *node, int64_t ticks) {
  KP_BUMP(node->self_correction, ticks);
}

void kp_recorder_wake(kp_recorder *recorder, uint64_t now) {
  int saved_errno = errno;
  if (!recorder->number) {
    kp_job_ask_rank();
  }
  kp_console_check_guard();
  uint64_t sample_ticks = kp_series_tick(now);
  uint64_t save_ticks = kp_autosave_tick(recorder, now);
  recorder->wake_ticks = KP_MIN(sample_ticks, save_ticks);
  kp_recorder_pause_since(recorder, now);
  errno = saved_errno;
}

void kp_recorder_watch(kp_recorder *recorder, kp_node *node, uint64_t ticks, uint64_t now) {
  recorder->long_ticks = kp_snapshot_long_ticks;
  if (ticks >= recorder->long_ticks && kp_snapshot_applies(node)) {
    node->duties |= KP_DUTY_SNAPSHOT;
  }
  bool loop_is_due = node->watched_call && node->watched_call == kp_node_calls(node);
  if (loop_is_due) {
    kp_series_sample_loop(node, now);
  }
  if (loop_is_due || now >= recorder->wake_ticks) {
    kp_recorder_wake(recorder, now);
  }
}

static void add_to_timeline(kp_recorder *recorder, const kp_frame *frame, const ending *e) {
  // An end from another thread is read late, and other calls may have begun since.
  if ((frame->duties & KP_DUTY_STRADDLES) || (!e->live && e->id != KP_REGION_ID)) {
    kp_long_record record = {
        .at_ticks = e->now, .value = frame->clock_ticks, .subject = frame->node->index};
    kp_timeline_add(recorder, KP_RECORD_OVERLAP, record, "");
  } else {
    kp_timeline_add_call(recorder, frame->node, frame->clock_ticks, e->now);
  }
}

// Returns the clock.
static uint64_t do_duties(kp_recorder *recorder, const kp_frame *frame, const ending *e,
                          uint64_t ticks) {
  uint64_t now = e->now;
  if (frame->duties & KP_DUTY_SNAPSHOT) {
    kp_snapshot_end(frame->node, ticks, now);
    now = kp_recorder_pause_since(recorder, now);
  }
  if (e->relay) {
    kp_relay_pass_on(recorder, e->relay);
    now = kp_clock_ticks();
  }
  if (frame->duties & KP_DUTY_TRACE) {
    kp_trace_end(&recorder->tracer, e->kind, frame->node->name, e->id,
                 frame->duties & KP_DUTY_PASSED_OVER ? NAN : kp_clock_rough_ns(ticks));
    now = kp_recorder_pause_since(recorder, now);
  }
  return now;
}

// What is left to do once a call's own time is settled.
static void finish_call(kp_recorder *recorder, const kp_frame *frame, const ending *e,
                        uint64_t ticks) {
  if (frame->duties & KP_DUTY_FILTERED) {
    return;
  }
  uint64_t now = e->live ? do_duties(recorder, frame, e, ticks) : e->now;
  if (recorder->track.buffer) {
    add_to_timeline(recorder, frame, e);
  }
  if (e->live &&
      (frame->node->sampler || kp_recorder_should_watch(recorder, frame->node, true, ticks, now))) {
    kp_recorder_watch(recorder, frame->node, ticks, now);
  }
}

static uint64_t fence_if_due(kp_recorder *recorder, const kp_frame *frame, const ending *e) {
  if (!e->live || !(frame->duties & KP_ANY_FENCE)) {
    return e->now;
  }
  kp_fence_for(recorder, frame->node, frame);
  return kp_clock_ticks();
}

static void count_time(kp_recorder *recorder, const kp_frame *frame, uint64_t ticks, uint64_t now) {
  kp_node *node = frame->node;
  if (kp_kind_is_kernel(kp_node_kind(node))) {
    kp_recorder_count_kernel(recorder, frame, ticks, now);
  }
  if (frame->duties & KP_DUTY_PASSED_OVER) {
    kp_sampler_pass(node->sampler, ticks, now);
    return;
  }
  kp_timer_add(&node->timer, &recorder->tree.rows.arena, ticks, now);
  if (frame->duties & KP_DUTY_SAMPLE) {
    kp_sampler_add(node->sampler, ticks);
  }
}

// Counts a call that is neither on the stack nor parked any more, and returns its duration.
static uint64_t count_call(kp_recorder *recorder, const kp_frame *frame, uint64_t now) {
  kp_node *node = frame->node;
  uint64_t ticks = kp_ticks_between(frame->start_ticks, now - recorder->paused_ticks);
  if (frame->duties & KP_DUTY_UNTIMED) {
    KP_BUMP(node->untimed_calls, 1);
  } else if (!(frame->duties & KP_DUTY_FILTERED)) {
    count_time(recorder, frame, ticks, now);
  }
  if (frame->duties & KP_DUTY_CHILDREN) {
    kp_node_confirm_children(node, frame->serial);
  }
  if (frame->id == KP_COPY_ID) {
    KP_BUMP(node->copied_bytes, frame->bytes);
  }
  if (frame->id == KP_REGION_ID) {
    recorder->last_closed_region = node;
  }
  return ticks;
}

// Called for each call that is still open when `ended` ends out of turn.
static void outlive(kp_recorder *recorder, kp_frame *frame, const kp_node *ended,
                    uint64_t thread_now) {
  if (frame->node->parent == ended && !frame->orphaned_ticks) {
    frame->orphaned_ticks = thread_now;
    frame->duties |= KP_DUTY_CAREFUL;
  }
  // The time up to now is counted already, and this call's end must not add it again.
  uint64_t elapsed = kp_ticks_between(frame->start_ticks, thread_now);
  if (recorder->kernel_ticks > frame->kernel_ticks_before + elapsed) {
    KP_POKE(frame->kernel_ticks_before, recorder->kernel_ticks - elapsed);
  }
}

static void tell_survivors(kp_recorder *recorder, uint32_t from_depth, const kp_frame *ended,
                           uint64_t thread_now) {
  kp_frame *frames = kp_recorder_frames(recorder);
  for (kp_frame *frame = &frames[from_depth]; frame <= recorder->top; frame++) {
    outlive(recorder, frame, frame->start_ticks >= ended->start_ticks ? ended->node : NULL,
            thread_now);
  }
  for (size_t i = 0; i < recorder->parked_count; i++) {
    kp_frame *frame = &recorder->parked[i].frame;
    outlive(recorder, frame, frame->start_ticks >= ended->start_ticks ? ended->node : NULL,
            thread_now);
  }
}

static void end_on_stack(kp_recorder *recorder, uint32_t depth, ending e) {
  e.now = fence_if_due(recorder, &kp_recorder_frames(recorder)[depth], &e);
  uint64_t thread_now = e.now - recorder->paused_ticks;
  bool out_of_turn = depth < recorder->top->depth;
  if (out_of_turn) {
    // Kernels may overlap one another, but one that outlasts its region has met an exception.
    kp_stack_park_above(recorder, depth, e.id == KP_REGION_ID ? KP_DEAD : KP_OVERLAPS, thread_now);
  }
  if (e.id == KP_REGION_ID) {
    kp_stack_bury_since(recorder, kp_recorder_frames(recorder)[depth].start_ticks);
  }
  kp_frame frame = kp_stack_remove(recorder, depth);
  uint64_t ticks = count_call(recorder, &frame, e.now);
  if (frame.orphaned_ticks) {
    // What it ran after its parent's end came out of the call beneath it instead.
    int64_t tail = (int64_t)kp_ticks_between(frame.orphaned_ticks, thread_now);
    correct_self_time(frame.node->parent, tail);
    correct_self_time(kp_recorder_frames(recorder)[depth - 1].node, -tail);
  }
  if (out_of_turn) {
    tell_survivors(recorder, depth, &frame, thread_now);
  }
  recorder->tracer.depth -= (frame.duties & KP_DUTY_TRACE) != 0;
  finish_call(recorder, &frame, &e, ticks);
}

// The kernel time so far, were every kernel on the stack to end now.
static uint64_t kernel_ticks_so_far(const kp_recorder *recorder, uint64_t thread_now) {
  uint64_t ticks = recorder->kernel_ticks;
  for (const kp_frame *frame = recorder->top; frame->depth; frame--) {
    if (kp_kind_is_kernel(kp_node_kind(frame->node))) {
      ticks = KP_MAX(ticks,
                     frame->kernel_ticks_before + kp_ticks_between(frame->start_ticks, thread_now));
    }
  }
  return ticks;
}

static void end_parked(kp_recorder *recorder, const kp_parked *parked, ending e) {
  const kp_frame *frame = &parked->frame;
  e.now = fence_if_due(recorder, frame, &e);
  uint64_t thread_now = e.now - recorder->paused_ticks;
  uint64_t covered_before = kernel_ticks_so_far(recorder, thread_now);
  uint64_t ticks = count_call(recorder, frame, e.now);

  // Since it was parked it has run beside other calls, in the deepest frame that is older. That
  // frame loses only the self time that no other kernel has taken from it already.
  kp_frame *holder = recorder->top;
  while (holder->depth && holder->start_ticks > frame->start_ticks) {
    holder--;
  }
  uint64_t tail = kp_ticks_between(parked->parked_ticks, thread_now);
  uint64_t newly_covered = KP_MIN(kp_ticks_between(covered_before, recorder->kernel_ticks), tail);
  correct_self_time(holder->node, -(int64_t)newly_covered);
  if (frame->orphaned_ticks) {
    correct_self_time(frame->node->parent,
                      (int64_t)kp_ticks_between(frame->orphaned_ticks, thread_now));
  } else if (frame->node->parent == holder->node) {
    correct_self_time(holder->node, (int64_t)tail);
  }
  tell_survivors(recorder, holder->depth + 1, frame, thread_now);
  finish_call(recorder, frame, &e, ticks);
}

static bool end_call(kp_recorder *recorder, ending e) {
  for (const kp_frame *frame = recorder->top; frame->depth; frame--) {
    if (frame->id == e.id) {
      end_on_stack(recorder, frame->depth, e);
      return true;
    }
  }
  kp_parked parked;
  if (e.id == KP_REGION_ID || !kp_stack_unpark(recorder, e.id, &parked)) {
    return false;
  }
  end_parked(recorder, &parked, e);
  return true;
}

bool kp_recorder_end_by_letter(kp_recorder *recorder, const kp_letter *letter) {
  return end_call(recorder, (ending){.id = letter->id, .now = letter->end_ticks});
}

void kp_recorder_close_all(kp_recorder *recorder) {
  uint64_t now = kp_clock_ticks();
  recorder->detours -= recorder->frameless[KP_REGION] + recorder->frameless[KP_COPY];
  memset(recorder->frameless, 0, sizeof recorder->frameless);
  kp_stack_park_above(recorder, 0, KP_DEAD, now - recorder->paused_ticks);
  kp_stack_bury_since(recorder, 0);
  while (recorder->top->depth) {
    kp_warn(KP_WARN_OPEN_REGION,
            "region \"%s\" was still open when its thread exited, and is timed up to then.",
            kp_excerpt_of(recorder->top->node->name).text);
    end_on_stack(recorder, recorder->top->depth, (ending){.id = KP_REGION_ID, .now = now});
  }
  recorder->last_closed_region = NULL;
}

static void warn_of_stray_end(const kp_recorder *recorder, const ending *e) {
  if (e->kind == KP_REGION && recorder->last_closed_region) {
    kp_warn(KP_WARN_EXTRA_POP,
            "an extra popRegion, with no region open, is ignored. The last region closed was "
            "\"%s\".",
            kp_excerpt_of(recorder->last_closed_region->name).text);
  } else if (e->kind == KP_REGION) {
    kp_warn(KP_WARN_EXTRA_POP, "an extra popRegion, before any region was pushed on this thread, "
                               "is ignored.");
  } else if (e->kind == KP_COPY) {
    kp_warn(KP_WARN_UNKNOWN_END, "the end of a deep copy that never began is ignored.");
  } else {
    KP_LOCAL_OUT(id, 24);
    kp_out_decimal(&id, e->id);
    kp_warn(KP_WARN_UNKNOWN_END,
            "the end of a %s with the unknown id %s is ignored: it never began, or has ended "
            "already.",
            kp_noun_of(e->kind), kp_out_string(&id));
  }
}

// The innermost call, when the trace is its only duty.
static bool end_plainly(kp_recorder *recorder, kp_kind kind, uint64_t id, uint64_t now) {
  kp_frame *frame = recorder->top;
  if (frame->duties != KP_DUTY_TRACE || frame->id != id || kp_node_kind(frame->node) != kind) {
    return false;
  }
  uint64_t paused_ticks = recorder->paused_ticks;
  frame->duties = 0;
  kp_recorder_try_end(recorder, kind, id, now);
  recorder->tracer.depth--;
  kp_trace_end(&recorder->tracer, kind, frame->node->name, id,
               kp_clock_rough_ns(kp_ticks_between(frame->start_ticks, now - paused_ticks)));
  // Set rather than added to: counting the call may have paused the clock already.
  KP_POKE(recorder->paused_ticks, paused_ticks + kp_ticks_between(now, kp_clock_ticks()));
  return true;
}

void kp_recorder_end(kp_recorder *recorder, kp_kind kind, uint64_t id, uint64_t now,
                     kp_relay *relay) {
  if (id == KP_IGNORED_ID || recorder->is_calling_out) {
    return;
  }
  if (recorder->frameless[kind]) {
    recorder->frameless[kind]--;
    recorder->detours--;
    return;
  }
  ending e = {kind, id, now, true, relay};
  if (end_plainly(recorder, kind, id, now) || end_call(recorder, e)) {
    return;
  }
  if (kp_threads_post_end(recorder, id, now)) {
    kp_warn(KP_WARN_CROSS_THREAD_END,
            "a %s ended on another thread than it began on. It gets its own time, but what its "
            "thread did meanwhile appears inside it.",
            kp_noun_of(kind));
  } else {
    warn_of_stray_end(recorder, &e);
  }
  if (kp_trace_wants(kp_trace_event_of(kind), NULL)) {
    kp_trace_end(&recorder->tracer, kind, NULL, id, 0);
    kp_recorder_pause_since(recorder, now);
  }
}
