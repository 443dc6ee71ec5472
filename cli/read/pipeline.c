#include "cli/read/pipeline.h"

#include <sched.h>
#include <stdlib.h>

enum {
  BLOCK_BYTES = 2 << 20, // Only the part that is used is ever touched.
  ALIGNMENT = 8,
};

static _Thread_local kp_pipeline_slot *allocating_for;

static void *allocate(size_t bytes) {
  kp_pipeline_slot *slot = allocating_for;
  size_t padded = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (slot && padded < slot->capacity - slot->used) {
    slot->used += padded;
    return slot->block + slot->used - padded;
  }
  if (slot) {
    slot->spilled = true;
  }
  return malloc(bytes);
}

static void release(void *memory) {
  const kp_pipeline_slot *slot = allocating_for;
  if (!slot || (uintptr_t)memory - (uintptr_t)slot->block >= slot->capacity) {
    free(memory);
  }
}

json_t *kp_parse_json(const char *text, size_t bytes, json_error_t *error) {
  json_t *value = json_loadb(text, bytes, 0, error);
  // Another program may have written a large sum of squares without an exponent.
  if (!value && json_error_code(error) == json_error_numeric_overflow) {
    value = json_loadb(text, bytes, JSON_DECODE_INT_AS_REAL, error);
  }
  return value;
}

static void drop_rows(kp_pipeline_slot *slot) {
  if (slot->spilled) {
    allocating_for = slot;
    json_decref(slot->rows);
    allocating_for = NULL;
  }
  *slot = (kp_pipeline_slot){.block = slot->block, .capacity = slot->capacity};
}

static void parse_into(kp_pipeline_slot *slot, const kp_slice *slice) {
  if (!slot->block) {
    slot->block = malloc(BLOCK_BYTES);
    slot->capacity = slot->block ? BLOCK_BYTES : 0;
  }
  char *list = malloc(slice->bytes + 2);
  if (list) {
    list[0] = '[';
    memcpy(list + 1, slice->text, slice->bytes);
    list[slice->bytes + 1] = ']';
    json_error_t error;
    allocating_for = slot;
    slot->rows = kp_parse_json(list, slice->bytes + 2, &error);
    allocating_for = NULL;
  }
  free(list);
}

// With the lock held. Parses one slice if a slot is free, or else waits for a change.
static void work_or_wait(kp_pipeline *pipeline) {
  const kp_slice *slice = pipeline->unclaimed;
  if (!slice || pipeline->claimed - pipeline->freed == KP_PIPELINE_SLOTS) {
    pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    return;
  }
  kp_pipeline_slot *slot = &pipeline->slots[pipeline->claimed++ % KP_PIPELINE_SLOTS];
  pipeline->unclaimed = (const kp_slice *)slice->entry.next;
  pthread_mutex_unlock(&pipeline->lock);
  parse_into(slot, slice);
  pthread_mutex_lock(&pipeline->lock);
  slot->ready = true;
  pthread_cond_broadcast(&pipeline->changed);
}

static void *help(void *argument) {
  kp_pipeline *pipeline = argument;
  pthread_mutex_lock(&pipeline->lock);
  while (pipeline->unclaimed) {
    work_or_wait(pipeline);
  }
  pthread_mutex_unlock(&pipeline->lock);
  return NULL;
}

static void stop(kp_pipeline *pipeline) {
  pthread_mutex_lock(&pipeline->lock);
  pipeline->unclaimed = NULL;
  pthread_cond_broadcast(&pipeline->changed);
  pthread_mutex_unlock(&pipeline->lock);
  while (pipeline->helper_count) {
    pthread_join(pipeline->helpers[--pipeline->helper_count], NULL);
  }
  for (size_t i = 0; i < KP_PIPELINE_SLOTS; i++) {
    drop_rows(&pipeline->slots[i]);
  }
  pipeline->claimed = pipeline->given = pipeline->freed = 0;
}

static size_t count_spare_cores(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) ? 0 : (size_t)CPU_COUNT(&cores) - 1;
}

void kp_pipeline_start(kp_pipeline *pipeline, const kp_slice *first) {
  stop(pipeline);
  pipeline->unclaimed = first;
  size_t spare = first && first->entry.next ? count_spare_cores() : 0;
  while (pipeline->helper_count < KP_MIN(spare, KP_MOST_HELPERS) &&
         !pthread_create(&pipeline->helpers[pipeline->helper_count], NULL, help, pipeline)) {
    pipeline->helper_count++;
  }
}

bool kp_pipeline_next(kp_pipeline *pipeline, const json_t **rows) {
  pthread_mutex_lock(&pipeline->lock);
  if (pipeline->freed < pipeline->given) {
    drop_rows(&pipeline->slots[pipeline->freed++ % KP_PIPELINE_SLOTS]);
    pthread_cond_broadcast(&pipeline->changed);
  }
  const kp_pipeline_slot *slot = &pipeline->slots[pipeline->given % KP_PIPELINE_SLOTS];
  bool has_more = pipeline->given < pipeline->claimed || pipeline->unclaimed;
  while (has_more && !slot->ready) {
    work_or_wait(pipeline);
  }
  pipeline->given += has_more;
  *rows = slot->rows;
  pthread_mutex_unlock(&pipeline->lock);
  return has_more;
}

void kp_pipeline_open(kp_pipeline *pipeline) {
  *pipeline = (kp_pipeline){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
  json_get_alloc_funcs(&pipeline->usual_malloc, &pipeline->usual_free);
  json_set_alloc_funcs(allocate, release);
}

void kp_pipeline_close(kp_pipeline *pipeline) {
  stop(pipeline);
  for (size_t i = 0; i < KP_PIPELINE_SLOTS; i++) {
    free(pipeline->slots[i].block);
  }
  json_set_alloc_funcs(pipeline->usual_malloc, pipeline->usual_free);
}
