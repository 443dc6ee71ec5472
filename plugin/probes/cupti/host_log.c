#include "plugin/probes/cupti/host_log.h"

#include "plugin/core/threads.h"

enum {
  CAPACITY = 1 << 18,
  HEADROOM = KP_MAX_DEPTH + 8, // What one call can add.
};

// It begins where the one before it ends.
typedef struct {
  uint64_t end_ticks;
  const kp_node *node;
} stay;

// The first has no node, and stands for all that is forgotten.
static stay *stays;
static size_t count;

bool kp_host_log_init(kp_arena *arena) {
  stays = kp_arena_alloc(arena, CAPACITY * sizeof *stays);
  count = 1;
  return stays;
}

KP_INLINE void extend(const kp_node *node, uint64_t end_ticks) {
  stay *last = &stays[count - 1];
  if (end_ticks <= last->end_ticks) {
    return;
  }
  if (last->node == node || count == CAPACITY) {
    KP_POKE(last->end_ticks, end_ticks);
  } else {
    last[1] = (stay){end_ticks, node};
    KP_BUMP(count, 1);
  }
}

bool kp_host_log_add(const kp_recorder *recorder, const kp_node *node, uint64_t start_ticks,
                     uint64_t end_ticks) {
  // Calls that have begun since the last end are still open, and their frames say when they began.
  const kp_frame *frame = recorder->top;
  while (frame->depth && frame->clock_ticks > stays[count - 1].end_ticks) {
    frame--;
  }
  for (; frame < recorder->top; frame++) {
    extend(frame->node, frame[1].clock_ticks);
  }
  extend(frame->node, start_ticks);
  extend(node, end_ticks);
  return count > CAPACITY - HEADROOM;
}

// The first that ends after `ticks`, or `known`.
static size_t find(uint64_t ticks, size_t known) {
  size_t low = 0;
  for (size_t high = known; low < high;) {
    size_t middle = (low + high) / 2;
    if (KP_PEEK(stays[middle].end_ticks) > ticks) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// Joins runs of short stays. Each run goes to one of its nodes, with a chance in proportion to that
// one's time, so sums stay right on average. At most half the capacity is left.
static void thin_out(void) {
  uint64_t origin = KP_MAX(stays[0].end_ticks, kp_clock_origin_ticks());
  uint64_t grain = (stays[count - 1].end_ticks - origin) / (CAPACITY / 4) + 1;
  size_t kept = 1;
  uint64_t run_ticks = grain;
  uint64_t start = origin;
  for (size_t i = 1; i < count; i++) {
    stay next = stays[i];
    uint64_t ticks = kp_ticks_between(start, next.end_ticks);
    start = next.end_ticks;
    if (run_ticks >= grain || ticks >= grain) {
      stays[kept++] = next;
      run_ticks = ticks;
      continue;
    }
    run_ticks += ticks;
    bool is_chosen = kp_hash_mix(kp_hash_mix(start, i), origin) % KP_MAX(run_ticks, 1) < ticks;
    stays[kept - 1] = (stay){start, is_chosen ? next.node : stays[kept - 1].node};
  }
  KP_POKE(count, kept);
}

void kp_host_log_make_room(uint64_t unneeded_ticks) {
  size_t first = KP_MAX(find(unneeded_ticks, count), 1) - 1;
  memmove(stays, stays + first, (count - first) * sizeof *stays);
  stays[0].node = NULL;
  KP_POKE(count, count - first);
  if (count > CAPACITY / 4 * 3) {
    thin_out();
  }
}

void kp_host_log_divide(kp_list *times, kp_arena *arena, uint32_t device, uint64_t from_ticks,
                        uint64_t to_ticks) {
  size_t known = KP_PEEK(count);
  for (size_t i = find(from_ticks, known); from_ticks < to_ticks; i++) {
    // Past the last end, the thread is taken to have been where it is now.
    const kp_node *node = i < known ? stays[i].node : KP_PEEK(KP_PEEK(kp_first_recorder.top)->node);
    uint64_t end_ticks = i < known ? KP_PEEK(stays[i].end_ticks) : to_ticks;
    end_ticks = KP_MIN(end_ticks, to_ticks);
    kp_host_time *time = KP_LIST_ROW(kp_host_time, times, arena, node, device);
    if (time) {
      time->ticks += end_ticks - from_ticks;
    }
    from_ticks = end_ticks;
  }
}
