#include "plugin/core/sections.h"

#include "common/base/escape.h"
#include "common/base/hash.h"
#include "plugin/core/fence.h"
#include "plugin/sys/warnings.h"

// What all sections of one name have in common.
typedef struct row {
  kp_link link;
  struct row *next;
  const char *name;
  bool traced;
  kp_timer timer;
  kp_sampler sampler;
} row;

// A section's id is its slot's index plus one. Ids of destroyed sections are used again.
typedef struct {
  row *row; // NULL while the slot is free.
  kp_recorder *starter;
  uint64_t start_ticks, paused_at_start;
  uint32_t duties; // KP_DUTY_SAMPLE or KP_DUTY_PASSED_OVER, if it met the sampler.
  uint32_t next_free_id;
} slot;

static kp_lock lock;
static kp_pool row_pool = KP_POOL_FOR(KP_POOL_ROWS);
static kp_pool slot_pool = KP_POOL_FOR(KP_POOL_WORK);
static kp_index index_by_name;
static row other = {.name = KP_OTHER};
static row *newest = &other;
static size_t row_count = 1;
static slot first_slots[16];
static slot *slots = first_slots;
static uint32_t slot_count, slot_capacity = KP_COUNT(first_slots), free_id;

static row *row_named(const char *label) {
  size_t bytes = strlen(label);
  uint64_t hash = kp_hash_bytes(label, bytes, 0);
  KP_EACH_WITH_HASH (row, known, &index_by_name, hash) {
    if (strcmp(known->name, label) == 0) {
      return known;
    }
  }
  if (bytes > KP_MAX_NAME_BYTES) {
    kp_warn_of_long_name(label);
    return &other;
  }
  row *added = kp_arena_alloc(&row_pool.arena, sizeof *added + bytes + 1);
  if (!added) {
    kp_warn_out_of_memory();
    return &other;
  }
  added->name = memcpy(added + 1, label, bytes);
  added->traced = kp_trace_wants(KP_LOG_SECTIONS, label);
  kp_index_add(&index_by_name, &slot_pool.arena, &added->link, hash);
  KP_POKE(newest->next, added);
  newest = added;
  KP_BUMP(row_count, 1);
  return added;
}

static uint32_t take_id(void) {
  uint32_t id = free_id;
  if (id) {
    free_id = slots[id - 1].next_free_id;
    return id;
  }
  if (slot_count == slot_capacity) {
    slot *larger = kp_arena_alloc(&slot_pool.arena, sizeof *slots * 2 * slot_capacity);
    if (!larger) {
      kp_warn_out_of_memory();
      return KP_NO_SECTION;
    }
    slots = memcpy(larger, slots, slot_count * sizeof *slots);
    slot_capacity *= 2;
  }
  return ++slot_count;
}

uint32_t kp_section_create(const char *label) {
  if (!kp_lock_acquire(&lock)) {
    return KP_NO_SECTION;
  }
  uint32_t id = take_id();
  if (id != KP_NO_SECTION) {
    slots[id - 1] = (slot){.row = row_named(label)};
  }
  kp_lock_release(&lock);
  return id;
}

// Returns with the lock held, unless the result is NULL.
static slot *lock_slot(uint32_t id) {
  if (id == KP_NO_SECTION || !kp_lock_acquire(&lock)) {
    return NULL;
  }
  if (id && id <= slot_count && slots[id - 1].row) {
    return &slots[id - 1];
  }
  kp_lock_release(&lock);
  kp_warn(KP_WARN_UNKNOWN_SECTION,
          "an event for section id %u is ignored: it was never created, or is destroyed already.",
          id);
  return NULL;
}

// The lock is let go for the fence, and so the slot has to be found again.
static slot *fence_and_lock_again(kp_recorder *recorder, uint32_t id) {
  kp_lock_release(&lock);
  kp_fence_now(recorder, 0, NULL);
  return lock_slot(id);
}

static slot *prepare_start(kp_recorder *recorder, uint32_t id) {
  slot *s = lock_slot(id);
  if (!s || s->starter) {
    return s;
  }
  uint32_t duties = kp_duties_of_spans();
  s->duties = duties & KP_DUTY_SAMPLE;
  if (s->duties && !kp_sampler_takes(&s->row->sampler, s->row->name, 0)) {
    s->duties = duties = KP_DUTY_PASSED_OVER;
  }
  return duties & KP_DUTY_FENCE ? fence_and_lock_again(recorder, id) : s;
}

static void add_to_timeline(kp_recorder *recorder, kp_record_type type, const row *named,
                            uint32_t id, uint64_t now) {
  if (recorder && recorder->track.buffer) {
    kp_timeline_add(recorder, type, (kp_long_record){.at_ticks = now, .subject = id}, named->name);
  }
}

void kp_section_start(kp_recorder *recorder, uint32_t id) {
  slot *s = prepare_start(recorder, id);
  if (!s) {
    return;
  }
  uint64_t now = kp_clock_ticks();
  const row *named = s->row;
  bool restarted = s->starter;
  if (!restarted) {
    s->starter = recorder;
    s->start_ticks = now;
    s->paused_at_start = recorder->paused_ticks;
  }
  kp_lock_release(&lock);
  if (restarted) {
    kp_warn(KP_WARN_SECTION_RESTART,
            "section \"%s\" was started while it was running. The first start counts.",
            kp_excerpt_of(named->name).text);
  }
  if (named->traced) {
    kp_trace_begin(&recorder->tracer, KP_SECTION, named->name, id);
    __atomic_fetch_add(&recorder->tracer.section_depth, !restarted, __ATOMIC_RELAXED);
    kp_recorder_pause_since(recorder, now);
  }
  if (!restarted) {
    add_to_timeline(recorder, KP_RECORD_SECTION_START, named, id, now);
  }
}

static uint64_t elapsed_ticks(const slot *s, uint64_t now) {
  uint64_t paused = KP_PEEK(s->starter->paused_ticks) - s->paused_at_start;
  return kp_ticks_between(s->start_ticks + paused, now);
}

static uint64_t stop(slot *s, uint64_t now) {
  uint64_t ticks = elapsed_ticks(s, now);
  if (s->duties & KP_DUTY_PASSED_OVER) {
    kp_sampler_pass(&s->row->sampler, ticks, now);
  } else {
    kp_timer_add(&s->row->timer, &row_pool.arena, ticks, now);
  }
  if (s->duties & KP_DUTY_SAMPLE) {
    kp_sampler_add(&s->row->sampler, ticks);
  }
  __atomic_fetch_sub(&s->starter->tracer.section_depth, s->row->traced, __ATOMIC_RELAXED);
  s->starter = NULL;
  return ticks;
}

void kp_section_stop(kp_recorder *recorder, uint32_t id, uint64_t now) {
  slot *s = lock_slot(id);
  if (s && s->starter && !(s->duties & KP_DUTY_PASSED_OVER) && kp_fence_wanted_for_spans()) {
    s = fence_and_lock_again(recorder, id);
    now = kp_clock_ticks();
  }
  if (!s) {
    return;
  }
  const row *named = s->row;
  bool running = s->starter;
  double ns = running ? kp_clock_rough_ns(stop(s, now)) : 0;
  ns = running && (s->duties & KP_DUTY_PASSED_OVER) ? NAN : ns;
  kp_lock_release(&lock);
  if (!running) {
    kp_warn(KP_WARN_SECTION_STOP, "section \"%s\" was stopped while it was not running.",
            kp_excerpt_of(named->name).text);
  }
  if (named->traced) {
    kp_trace_end(&recorder->tracer, KP_SECTION, named->name, id, ns);
    kp_recorder_pause_since(recorder, now);
  }
  if (running) {
    add_to_timeline(recorder, KP_RECORD_SECTION_STOP, named, id, now);
  }
}

void kp_section_destroy(kp_recorder *recorder, uint32_t id) {
  slot *s = lock_slot(id);
  if (!s) {
    return;
  }
  if (s->starter) {
    kp_warn(KP_WARN_OPEN_SECTION,
            "section \"%s\" was destroyed while it was running, and is timed up to then.",
            kp_excerpt_of(s->row->name).text);
    uint64_t now = kp_clock_ticks();
    stop(s, now);
    add_to_timeline(recorder, KP_RECORD_SECTION_STOP, s->row, id, now);
  }
  *s = (slot){.next_free_id = free_id};
  free_id = id;
  kp_lock_release(&lock);
}

size_t kp_sections_count(void) {
  return KP_PEEK(row_count);
}

static void merge(kp_profile *profile, const row *named, const kp_reading *reading) {
  kp_row *into =
      kp_rows_find(&profile->rows, NULL, KP_SECTION, kp_profile_name(profile, named->name), NULL);
  if (into) {
    kp_rows_merge(&profile->rows, into, reading->metrics, &reading->histogram);
  }
}

void kp_sections_collect(kp_profile *profile, size_t count, kp_reading *scratch, uint64_t now,
                         double ns_per_tick) {
  bool locked = kp_lock_acquire_within(&lock, KP_REPORT_PATIENCE_MS);
  for (const row *named = &other; named && count; named = KP_PEEK(named->next), count--) {
    kp_timer_read(&named->timer, ns_per_tick, scratch);
    kp_sampler_estimate(&named->sampler, ns_per_tick, scratch->metrics);
    if (scratch->metrics[KP_CALLS] > 0) {
      merge(profile, named, scratch);
    }
  }
  for (const slot *s = slots; locked && s < slots + slot_count; s++) {
    if (!s->starter) {
      continue;
    }
    kp_timer_read(&(kp_timer){0}, ns_per_tick, scratch);
    kp_reading_add_call(scratch, elapsed_ticks(s, now), now, ns_per_tick);
    merge(profile, s->row, scratch);
    if (profile->run.status == KP_STATUS_FINALIZED) {
      kp_warn_in(profile, KP_WARN_OPEN_SECTION, 1,
                 "section \"%s\" was still running at finalize, and is timed up to then.",
                 kp_excerpt_of(s->row->name).text);
    }
  }
  if (locked) {
    kp_lock_release(&lock);
  }
}
