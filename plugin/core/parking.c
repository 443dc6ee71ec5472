#include "plugin/core/parking.h"

#include "common/base/escape.h"
#include "plugin/core/device.h"
#include "plugin/core/fence.h"
#include "plugin/sys/warnings.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
  // Past the depth limit one "(other)" region has a frame, and these few serve what runs in it.
  MOST_FRAMES = KP_MAX_DEPTH + 64,
  FIRST_PARKED = 16,
  MOST_PARKED = 16384,
  // A caller that gets every id through one helper function shows the same sign as a dead call.
  DOUBTS_THAT_CONVINCE = 64,
  LAUNCHES_THAT_RAISE_SUSPICION = 1000,
  STACK_REACH_BYTES = 64 << 10,
};

// Another thread may be reading the fields that are poked.
static void move_frame(kp_frame *to, const kp_frame *from) {
  KP_POKE(to->node, from->node);
  KP_POKE(to->id, from->id);
  KP_POKE(to->start_ticks, from->start_ticks);
  KP_POKE(to->clock_ticks, from->clock_ticks);
  KP_POKE(to->kernel_ticks_before, from->kernel_ticks_before);
  KP_POKE(to->nests_from_ticks, from->nests_from_ticks);
  to->id_address = from->id_address;
  to->duties = from->duties;
  to->orphaned_ticks = from->orphaned_ticks;
  to->doubts = from->doubts;
  to->launches = from->launches;
  to->serial = from->serial;
  to->bytes = from->bytes;
}

static void use_frames(kp_recorder *recorder, kp_frame *frames, size_t capacity, uint32_t depth) {
  for (size_t i = 0; i < capacity; i++) {
    frames[i].depth = (uint32_t)i;
  }
  recorder->frame_capacity = capacity;
  recorder->last_frame = &frames[KP_MIN(capacity - 1, KP_MAX_DEPTH)];
  KP_POKE(recorder->top, &frames[depth]);
}

void kp_recorder_init(kp_recorder *recorder, uint64_t number) {
  kp_tree_init(&recorder->tree);
  recorder->number = number;
  recorder->next_id = number * KP_IDS_PER_RECORDER + 1;
  recorder->tracer.arena = &recorder->tree.work.arena;
  recorder->guess = &recorder->tree.root.first_guess;
  recorder->first_frames[0] = (kp_frame){.node = &recorder->tree.root, .duties = KP_DUTY_CAREFUL};
  use_frames(recorder, recorder->first_frames, KP_FIRST_FRAMES, 0);
}

bool kp_stack_make_room(kp_recorder *recorder, kp_kind kind) {
  uint32_t depth = recorder->top->depth;
  if (depth + 1 >= MOST_FRAMES || (kind == KP_REGION && depth > KP_MAX_DEPTH)) {
    return false;
  }
  if (depth + 1 < recorder->frame_capacity) {
    return true;
  }
  size_t capacity = KP_MIN(4 * recorder->frame_capacity, MOST_FRAMES);
  kp_frame *frames = kp_arena_alloc(&recorder->tree.work.arena, capacity * sizeof *frames);
  if (!frames) {
    kp_warn_out_of_memory();
    return false;
  }
  memcpy(frames, kp_recorder_frames(recorder), (depth + 1) * sizeof *frames);
  use_frames(recorder, frames, capacity, depth);
  return true;
}

// Makes the frame at `depth` the top, and leaves those above it as a push expects to find them.
static void cut_stack(kp_recorder *recorder, uint32_t depth) {
  kp_frame *old_top = recorder->top;
  kp_frame *top = &kp_recorder_frames(recorder)[depth];
  KP_POKE(recorder->top, top);
  for (kp_frame *frame = top + 1; frame <= old_top; frame++) {
    frame->duties = frame->doubts = frame->launches = 0;
    frame->orphaned_ticks = 0;
  }
  recorder->guess = &top->node->first_guess;
  if (recorder->frameless[KP_REGION] || recorder->frameless[KP_COPY]) {
    top->duties |= KP_DUTY_CAREFUL;
  }
}

static void forget(kp_recorder *recorder, const kp_frame *frame) {
  recorder->open_kernels -= kp_kind_is_kernel(kp_node_kind(frame->node));
  recorder->detours -= kp_node_kind(frame->node) == KP_COPY;
}

kp_frame kp_stack_remove(kp_recorder *recorder, uint32_t depth) {
  kp_frame *frame = &kp_recorder_frames(recorder)[depth];
  kp_frame removed = *frame;
  forget(recorder, frame);
  for (; frame < recorder->top; frame++) {
    move_frame(frame, frame + 1);
  }
  cut_stack(recorder, recorder->top->depth - 1);
  if (removed.node->parent == recorder->top->node) {
    recorder->guess = &removed.node->next_guess;
  }
  return removed;
}

static void move_parked(kp_parked *to, const kp_parked *from) {
  move_frame(&to->frame, &from->frame);
  to->parked_ticks = from->parked_ticks;
  KP_POKE(to->fate, from->fate);
}

static bool may_run_on_host(const kp_parked *parked) {
  const kp_node *node = parked->frame.node;
  return parked->fate != KP_DEAD && kp_kind_is_kernel(kp_node_kind(node)) &&
         kp_device_runs_on_host(kp_node_device(node));
}

static void release_indent(kp_recorder *recorder, kp_parked *parked) {
  if (parked->fate == KP_OVERLAPS && (parked->frame.duties & KP_DUTY_TRACE)) {
    recorder->tracer.depth--;
  }
}

static void drop_parked(kp_recorder *recorder, size_t first, size_t count) {
  for (size_t i = first; i < first + count; i++) {
    KP_POKE(recorder->parked_host_kernels,
            recorder->parked_host_kernels - may_run_on_host(&recorder->parked[i]));
    release_indent(recorder, &recorder->parked[i]);
  }
  for (size_t i = first; i + count < recorder->parked_count; i++) {
    move_parked(&recorder->parked[i], &recorder->parked[i + count]);
  }
  KP_POKE(recorder->parked_count, recorder->parked_count - count);
}

static void give_up_on(kp_node *node) {
  KP_BUMP(node->untimed_calls, 1);
  kp_warn(KP_WARN_NEVER_ENDED, KP_NEVER_ENDED_FORMAT, kp_noun_of(kp_node_kind(node)),
          kp_excerpt_of(node->name).text);
}

static bool make_parking_room(kp_recorder *recorder) {
  size_t count = recorder->parked_count;
  if (count < recorder->parked_capacity) {
    return true;
  }
  size_t capacity = KP_MAX(4 * count, FIRST_PARKED);
  kp_parked *larger = capacity <= MOST_PARKED
                          ? kp_arena_alloc(&recorder->tree.work.arena, capacity * sizeof *larger)
                          : NULL;
  if (larger) {
    for (size_t i = 0; i < count; i++) {
      larger[i] = recorder->parked[i];
    }
    KP_POKE(recorder->parked, larger);
    recorder->parked_capacity = capacity;
    return true;
  }
  for (size_t i = 0; i < count / 2; i++) {
    give_up_on(recorder->parked[i].frame.node);
  }
  drop_parked(recorder, 0, count / 2);
  return count;
}

// A call that overlaps keeps its indentation to its end; any other gives it up at once.
static void park(kp_recorder *recorder, const kp_frame *frame, kp_fate fate, uint64_t thread_now) {
  kp_parked parked = {*frame, thread_now, fate};
  bool kept = make_parking_room(recorder);
  if ((fate != KP_OVERLAPS || !kept) && (frame->duties & KP_DUTY_TRACE)) {
    recorder->tracer.depth--;
  }
  if (!kept) {
    give_up_on(frame->node);
    return;
  }
  // From here on the call covers all the time until its end, whatever else runs meanwhile.
  uint64_t elapsed = kp_ticks_between(frame->start_ticks, thread_now);
  uint64_t covered = KP_MAX(recorder->kernel_ticks, frame->kernel_ticks_before + elapsed);
  parked.frame.kernel_ticks_before = covered - elapsed;
  move_parked(&recorder->parked[recorder->parked_count], &parked);
  KP_BUMP(recorder->parked_count, 1);
  KP_BUMP(recorder->parked_host_kernels, may_run_on_host(&parked));
}

void kp_stack_park_above(kp_recorder *recorder, uint32_t depth, kp_fate fate, uint64_t thread_now) {
  kp_frame *kept = &kp_recorder_frames(recorder)[depth];
  for (kp_frame *frame = kept + 1; frame <= recorder->top; frame++) {
    // A region above a dead call straddles nothing, but is no longer on its parent either.
    frame->duties |=
        frame->id != KP_REGION_ID || fate == KP_OVERLAPS ? KP_DUTY_STRADDLES : KP_DUTY_CAREFUL;
    if (frame->id == KP_REGION_ID) {
      if (fate == KP_OVERLAPS) {
        KP_POKE(frame->nests_from_ticks, thread_now + recorder->paused_ticks);
      }
      move_frame(++kept, frame);
    } else {
      forget(recorder, frame);
      park(recorder, frame, fate, thread_now);
    }
  }
  cut_stack(recorder, kept->depth);
  for (; fate != KP_DEAD && kept->depth; kept--) {
    if (kept->id == KP_REGION_ID) {
      kept->duties |= KP_DUTY_CAREFUL; // Its pop settles their fate.
      break;
    }
  }
}

void kp_stack_bury_since(kp_recorder *recorder, uint64_t start_ticks) {
  for (size_t i = recorder->parked_count; i-- && recorder->parked[i].parked_ticks >= start_ticks;) {
    kp_parked *parked = &recorder->parked[i];
    if (parked->fate != KP_DEAD && parked->frame.start_ticks >= start_ticks) {
      KP_POKE(recorder->parked_host_kernels,
              recorder->parked_host_kernels - may_run_on_host(parked));
      release_indent(recorder, parked);
      KP_POKE(parked->fate, KP_DEAD);
    }
  }
}

bool kp_stack_unpark(kp_recorder *recorder, uint64_t id, kp_parked *parked) {
  for (size_t i = recorder->parked_count; i--;) {
    if (recorder->parked[i].frame.id == id) {
      *parked = recorder->parked[i];
      drop_parked(recorder, i, 1);
      return true;
    }
  }
  return false;
}

// Read through the kernel, since a fiber's stack may be gone. That is worth it only while the call
// holds up fences.
static bool has_lost_its_id(const kp_frame *frame, uintptr_t stack_pointer) {
  if (frame->id_address - stack_pointer >= STACK_REACH_BYTES || !kp_fence_wanted_for_spans()) {
    return false;
  }
  uint64_t id = frame->id;
  int saved_errno = errno;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  struct iovec variable = {(void *)frame->id_address, sizeof id};
  syscall(SYS_process_vm_readv, getpid(), &(struct iovec){&id, sizeof id}, 1UL, &variable, 1UL,
          0UL);
  errno = saved_errno;
  return id != frame->id;
}

// Kokkos keeps a kernel's id in a local variable until the end. So the kernel is dead if that
// variable has left the stack, or now holds something else. A copy holds a few events at most.
static bool is_dead(kp_frame *frame, uintptr_t id_address, uintptr_t stack_pointer) {
  bool is_copy = frame->id == KP_COPY_ID;
  frame->duties |= KP_DUTY_CAREFUL;
  frame->launches++;
  frame->doubts +=
      is_copy || frame->id_address == id_address || has_lost_its_id(frame, stack_pointer);
  return frame->doubts >= DOUBTS_THAT_CONVINCE ||
         (!is_copy && stack_pointer - frame->id_address - 1 < STACK_REACH_BYTES);
}

void kp_stack_retire_dead(kp_recorder *recorder, uintptr_t id_address) {
  uintptr_t stack_pointer = (uintptr_t)__builtin_frame_address(0);
  uint32_t unseen = recorder->open_kernels + recorder->detours - recorder->frameless[KP_REGION] -
                    recorder->frameless[KP_COPY];
  uint32_t lowest_dead = 0;
  uint32_t lowest_suspect = 0;
  bool is_under_live_kernel = false; // Which would be parked as dead too, and then be fenced in.
  for (kp_frame *frame = recorder->top; unseen && frame->depth; frame--) {
    if (frame->id == KP_COPY_ID || kp_kind_is_kernel(kp_node_kind(frame->node))) {
      unseen--;
      bool dead = is_dead(frame, id_address, stack_pointer);
      lowest_dead = dead && !is_under_live_kernel ? frame->depth : lowest_dead;
      is_under_live_kernel |= !dead && !frame->doubts;
      if (frame->launches >= LAUNCHES_THAT_RAISE_SUSPICION) {
        lowest_suspect = frame->depth;
      }
    }
  }
  if (lowest_dead || lowest_suspect) {
    kp_stack_park_above(recorder, (lowest_dead ? lowest_dead : lowest_suspect) - 1,
                        lowest_dead ? KP_DEAD : KP_SUSPECT,
                        kp_clock_ticks() - recorder->paused_ticks);
  }
}
