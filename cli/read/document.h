// A profile's text as Jansson's values. The rows of its long tables are parsed when they are asked
// for, and dropped soon after.
#pragma once

#include "cli/read/pipeline.h"
#include "cli/read/reader.h"
#include "cli/read/twins.h"
#include "common/base/scratch.h"

// Must not move once in use. One at a time.
typedef struct {
  json_t *root; // Its long tables are empty here: kp_document_row has their rows.
  const char *text;
  size_t bytes;
  kp_problem *problem;
  kp_scratch memory;
  kp_outline outline;
  kp_pipeline pipeline;
  const json_t *rows; // The slice that is being read.
  size_t first_row;   // The number in the table of that slice's first row.
} kp_document;

// `text` must last. Fills `problem`, now or later, if it is not JSON. Close it either way.
bool kp_document_open(kp_document *document, const char *text, size_t bytes, kp_problem *problem);
void kp_document_close(kp_document *document);

// Of any list in the document; NULL at its end. A long table is read from row 0 on, one table at a
// time, and a row lasts until the next is asked for.
const json_t *kp_document_row(kp_document *document, const json_t *table, size_t index);
// At least as many as the table has valid rows.
size_t kp_document_count_rows(const kp_document *document, const char *key);

// Finds none in a short table, where there is nothing to gain.
kp_twins kp_document_find_twins(kp_document *document);
// From then on the kernels' table has only the rows without a twin.
void kp_document_leave_out(kp_document *document, const kp_twins *twins);
