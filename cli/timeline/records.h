// A timeline's records, one at a time, in constant memory.
#pragma once

#include "common/timeline/format.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
  kp_record_type type; // A short record comes as KP_RECORD_CALL.
  uint64_t at_ticks, value, subject;
  const char *text; // Terminated, and valid until the next record.
  size_t text_bytes;
} kp_timeline_record;

typedef struct {
  FILE *file;
  kp_timeline_header header; // Its texts are terminated.
  uint64_t offset;           // Of the last record.
  uint64_t next_offset;
  char problem[200]; // Empty while all is well.
} kp_timeline_reader;

// Reads the header from the start of the file. False if there is a problem.
bool kp_timeline_begin(kp_timeline_reader *reader, FILE *file);
// False at the end, or if there is a problem.
bool kp_timeline_next(kp_timeline_reader *reader, kp_timeline_record *record);
// Records a problem with the last record, and returns false.
bool kp_timeline_reject(kp_timeline_reader *reader, const char *cause);
