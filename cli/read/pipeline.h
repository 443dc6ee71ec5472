// Parses the slices of one table ahead of the reader, on the cores that it leaves free. Jansson
// takes most of the time of reading a profile.
#pragma once

#include "cli/read/outline.h"

#include <jansson.h>
#include <pthread.h>

enum {
  KP_MOST_HELPERS = 3,
  KP_PIPELINE_SLOTS = 8,
};

// A slice's values lie in one block, which a later slice uses again.
typedef struct {
  json_t *rows; // NULL if they are not JSON.
  char *block;
  size_t used, capacity;
  bool spilled; // Some values did not fit, and came from malloc.
  bool ready;
} kp_pipeline_slot;

// Must not move once in use. One at a time, since Jansson's allocator is global.
typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  kp_pipeline_slot slots[KP_PIPELINE_SLOTS];
  const kp_slice *unclaimed;
  size_t claimed, given, freed; // Counts of slices. Slice n has slot n % KP_PIPELINE_SLOTS.
  pthread_t helpers[KP_MOST_HELPERS];
  size_t helper_count;
  json_malloc_t usual_malloc;
  json_free_t usual_free;
} kp_pipeline;

void kp_pipeline_open(kp_pipeline *pipeline);
void kp_pipeline_close(kp_pipeline *pipeline);

// Drops what is left of the table before.
void kp_pipeline_start(kp_pipeline *pipeline, const kp_slice *first);
// False after the last slice. `rows` is a list that lasts until the next call, or NULL if the
// slice is not JSON.
bool kp_pipeline_next(kp_pipeline *pipeline, const json_t **rows);

// Like json_loadb, but a whole number may have any size.
json_t *kp_parse_json(const char *text, size_t bytes, json_error_t *error);
