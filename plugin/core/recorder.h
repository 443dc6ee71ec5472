// What one thread records, and the hot path: a call that has no duties, and that came at this
// point last time too, takes no lock, no atomic read-modify-write, no system call and no memory.
#pragma once

#include "plugin/core/gaps.h"
#include "plugin/core/limits.h"
#include "plugin/probes/timeline.h"
#include "plugin/probes/trace/trace.h"

// Kernels and fences get ids that count up from their recorder's number times this.
#define KP_IDS_PER_RECORDER UINT64_C(1000000000000)
// Regions and copies end without an id, so all their frames carry these.
#define KP_REGION_ID UINT64_C(0xfe6b700000000001)
#define KP_COPY_ID UINT64_C(0xfe6b700000000002)
// For a call that has no frame, and whose end is therefore no surprise.
#define KP_IGNORED_ID UINT64_C(0xfe6b700000000003)

// An open call. Its times are on the thread's clock, which stops while the tool does slow work.
typedef struct {
  kp_node *node;
  uint64_t id;
  uint64_t start_ticks;
  uint64_t clock_ticks;         // The start on the process's clock, for the timeline.
  uint64_t kernel_ticks_before; // The thread's kernel time when this call began.
  uintptr_t id_address;         // Where the caller keeps the id.
  uint32_t duties;
  uint32_t depth;            // Its place in the stack, which never changes.
  uint64_t orphaned_ticks;   // When its parent ended, if that came first; else 0.
  uint32_t doubts;           // Signs that it will never end.
  uint32_t launches;         // Of kernels and copies, inside it.
  uint64_t serial;           // With KP_DUTY_CHILDREN.
  uint64_t bytes;            // Of a copy.
  uint64_t nests_from_ticks; // If later than its start: when a call around it ended.
} kp_frame;

typedef enum {
  KP_OVERLAPS, // It outlasts the call that it began in.
  KP_SUSPECT,  // Probably dead, but not surely enough to risk a fence.
  KP_DEAD,
} kp_fate;

// A call taken off the stack without having ended. If its end still comes, it gets its time.
typedef struct {
  kp_frame frame;
  uint64_t parked_ticks;
  kp_fate fate;
} kp_parked;

// An end that arrived on another thread.
typedef struct kp_letter {
  struct kp_letter *next;
  uint64_t id, end_ticks;
} kp_letter;

enum {
  KP_FIRST_FRAMES = 32
};

typedef struct kp_recorder {
  // The thread that may take the hot path; 0 sends it the slow way. Every thread reads the first
  // recorder's, so it has its cache lines to itself.
  uintptr_t quick_owner;
  char apart[120];
  kp_frame *top;        // The frame at depth 0 holds the root, and never closes.
  kp_frame *last_frame; // The hot path pushes none past this.
  kp_node **guess;      // Where the guess at the next child of `top` is kept.
  uint64_t next_id;
  uint64_t paused_ticks; // The clock less this is the thread's clock.
  uint64_t kernel_ticks; // Time with at least one kernel open.
  uint32_t open_kernels; // On the stack.
  uint32_t detours;      // Open copies, and calls too deep for a frame.
  uint64_t wake_ticks;   // An end at or after this time takes a look at the process.
  uint64_t long_ticks;   // So does the end of a call this long.
  kp_gaps gaps;
  kp_track track;

  size_t frame_capacity;
  uint64_t serials;
  uint32_t frameless[KP_SECTION];
  bool is_calling_out; // To Kokkos's fence or the next tool. Calls that begin meanwhile are theirs.
  bool fences_spans;   // Its regions and copies have the duty.
  uint64_t filtered_launches;
  uint64_t fence_ticks; // Spent in the tool's fences, on the thread's clock.
  const kp_node *last_closed_region;
  kp_parked *parked;
  size_t parked_count, parked_capacity;
  uint32_t parked_host_kernels; // That may still be running.
  kp_tracer tracer;
  kp_buffer copy_label;
  kp_tree tree;
  kp_frame first_frames[KP_FIRST_FRAMES];

  // These belong to threads.c.
  struct kp_recorder *next;
  struct kp_recorder *next_free;
  uint64_t number;
  void *signal_stack;
  bool has_signal_stack; // Its present thread has been offered one.
  kp_letter *letters, *last_letter;
  size_t letter_count;
} kp_recorder;

void kp_recorder_init(kp_recorder *recorder, uint64_t number);

// What a begin or a push says.
typedef struct {
  uint64_t key;
  const char *label;
  uint64_t *id;           // Receives the id. NULL for a region or a copy.
  struct kp_relay *relay; // NULL without a next tool.
} kp_begin;

void kp_recorder_begin(kp_recorder *recorder, const kp_begin *begin);
void kp_recorder_begin_copy(kp_recorder *recorder, const kp_place *to, const kp_place *from,
                            uint64_t bytes);
// `kind` is that of the callback, and `now` the clock on entering it.
void kp_recorder_end(kp_recorder *recorder, kp_kind kind, uint64_t id, uint64_t now,
                     struct kp_relay *relay);
// Ends an open or parked call at a time gone by. False if there is no such call.
bool kp_recorder_end_by_letter(kp_recorder *recorder, const kp_letter *letter);
// When its thread exits: ends the open regions, and parks the rest.
void kp_recorder_close_all(kp_recorder *recorder);

// Has its regions and copies fenced from now on, the open ones too.
void kp_recorder_fence_spans(kp_recorder *recorder);

// Returns what it was before. `recorder` may be NULL.
static inline bool kp_recorder_call_out(kp_recorder *recorder, bool is_calling_out) {
  bool was = recorder && recorder->is_calling_out;
  if (recorder) {
    recorder->is_calling_out = is_calling_out;
  }
  return was;
}

// Keeps the time since `since` out of every open call. Returns the clock.
static inline uint64_t kp_recorder_pause_since(kp_recorder *recorder, uint64_t since) {
  uint64_t now = kp_clock_ticks();
  KP_BUMP(recorder->paused_ticks, kp_ticks_between(since, now));
  return now;
}

KP_INLINE kp_frame *kp_recorder_frames(const kp_recorder *recorder) {
  return recorder->top - recorder->top->depth;
}

// Fills the frame above the top, all but its start.
KP_INLINE kp_frame *kp_recorder_prepare(kp_recorder *recorder, kp_node *node, kp_kind kind,
                                        uint64_t *id) {
  kp_frame *frame = recorder->top + 1;
  uint64_t frame_id = kind == KP_REGION ? KP_REGION_ID : KP_COPY_ID;
  if (kind != KP_REGION && kind != KP_COPY) {
    *id = frame_id = recorder->next_id;
    KP_POKE(recorder->next_id, frame_id + 1);
  }
  KP_POKE(frame->node, node);
  KP_POKE(frame->id, frame_id);
  if (kp_kind_is_kernel(kind)) {
    KP_POKE(frame->kernel_ticks_before, recorder->kernel_ticks);
    frame->id_address = (uintptr_t)id;
    recorder->open_kernels++;
  }
  recorder->guess = &node->first_guess;
  return frame;
}

KP_INLINE void kp_recorder_open(kp_recorder *recorder, kp_frame *frame, uint64_t now) {
  KP_POKE(frame->start_ticks, now - recorder->paused_ticks);
  KP_POKE(frame->clock_ticks, now);
  KP_POKE(recorder->top, frame);
}

KP_INLINE bool kp_recorder_is_at_ease(const kp_recorder *recorder) {
  return !(recorder->open_kernels | recorder->detours) && recorder->top < recorder->last_frame;
}

// Frames above the top have no duties, orphan time, doubts or launches, so a push need not clear
// them.
KP_INLINE bool kp_recorder_try_begin(kp_recorder *recorder, kp_kind kind, uint64_t key,
                                     const char *label, uint64_t *id) {
  kp_node *node = *recorder->guess;
  if (KP_UNLIKELY(!node || node->key != key || node->duties || !kp_recorder_is_at_ease(recorder) ||
                  !kp_label_is_quick(label) ||
                  !kp_aligned_label_is(kp_node_label(node), node->label_bytes, label))) {
    return false;
  }
  kp_frame *frame = kp_recorder_prepare(recorder, node, kind, id);
  kp_recorder_open(recorder, frame, kp_clock_ticks());
  return true;
}

// Does what is due from time to time, with the thread's clock stopped since `now`.
void kp_recorder_wake(kp_recorder *recorder, uint64_t now);
// Samples memory if that is due, and has the node's next call measured if this one was long.
void kp_recorder_watch(kp_recorder *recorder, kp_node *node, uint64_t ticks, uint64_t now);

// Adds a kernel that has left the stack to the thread's kernel time and gaps.
KP_INLINE void kp_recorder_count_kernel(kp_recorder *recorder, const kp_frame *frame,
                                        uint64_t ticks, uint64_t now) {
  // Set rather than added to: this replaces what the kernels nested in it have put there.
  uint64_t kernel_ticks = KP_MAX(recorder->kernel_ticks, frame->kernel_ticks_before + ticks);
  KP_POKE(recorder->kernel_ticks, kernel_ticks);
  if (KP_LIKELY(!recorder->open_kernels)) {
    kp_gaps_add(&recorder->gaps, &recorder->tree.rows.arena, frame->node, now - kernel_ticks);
  }
}

KP_INLINE bool kp_recorder_should_watch(const kp_recorder *recorder, const kp_node *node,
                                        bool is_region, uint64_t ticks, uint64_t now) {
  return now >= recorder->wake_ticks || ticks >= recorder->long_ticks ||
         (is_region && node->timer.sequence == 2 * node->watched_call);
}

KP_INLINE bool kp_recorder_try_end(kp_recorder *recorder, kp_kind kind, uint64_t id, uint64_t now) {
  kp_frame *frame = recorder->top;
  kp_node *node = frame->node;
  if (KP_UNLIKELY(frame->id != id || frame->duties || kp_node_kind(node) != kind)) {
    return false;
  }
  KP_POKE(recorder->top, frame - 1);
  recorder->guess = &node->next_guess;
  if (kp_kind_is_kernel(kind)) {
    recorder->open_kernels--;
  } else if (kind == KP_REGION) {
    recorder->last_closed_region = node;
  }
  uint64_t ticks = kp_ticks_between(frame->start_ticks, now - recorder->paused_ticks);
  if (kp_kind_is_kernel(kind)) {
    kp_recorder_count_kernel(recorder, frame, ticks, now);
  }
  kp_timer_add(&node->timer, &recorder->tree.rows.arena, ticks, now);
  if (KP_UNLIKELY(recorder->track.buffer)) {
    kp_timeline_add_call(recorder, node, frame->clock_ticks, now);
  }
  if (KP_UNLIKELY(kp_recorder_should_watch(recorder, node, kind == KP_REGION, ticks, now))) {
    kp_recorder_watch(recorder, node, ticks, now);
  }
  return true;
}
