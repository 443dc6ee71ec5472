#include "cli/read/document.h"

#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
  LARGE_BYTES = 512 << 10
};

static void say(kp_problem *problem, const char *text) {
  (void)snprintf(problem->text, sizeof problem->text, "%s", text);
}

// Some part has failed, but only a parse of the whole has the right line and column.
static void explain(const kp_document *document) {
  kp_problem *problem = document->problem;
  json_error_t error = {0};
  json_t *whole = kp_parse_json(document->text, document->bytes, &error);
  enum json_error_code code = json_error_code(&error);
  bool at_end = (size_t)error.position >= document->bytes - 1;
  if (whole || !*error.text || code == json_error_out_of_memory) {
    say(problem, "there is not enough memory to read it");
  } else if (code == json_error_stack_overflow) {
    say(problem, "its lists and objects nest more than 2,048 deep, so it is not a profile");
  } else if (code == json_error_null_character) {
    (void)snprintf(problem->text, sizeof problem->text,
                   "line %d has \\u0000 in a string, which no name can hold", error.line);
  } else if (code == json_error_premature_end_of_input ||
             (at_end && code != json_error_end_of_input_expected &&
              document->text[document->bytes - 1] != '}')) {
    (void)snprintf(problem->text, sizeof problem->text,
                   "it is cut short: the JSON breaks off at line %d", error.line);
  } else {
    (void)snprintf(problem->text, sizeof problem->text,
                   "it is not valid JSON: line %d, column %d: %s", error.line, error.column,
                   error.text);
  }
  json_decref(whole);
}

static const kp_long_table *long_table_of(const kp_document *document, const json_t *table) {
  for (size_t i = 0; table && i < KP_LONG_TABLES; i++) {
    const kp_long_table *known = &document->outline.tables[i];
    if (known->key && json_object_get(document->root, known->key) == table) {
      return known;
    }
  }
  return NULL;
}

const json_t *kp_document_row(kp_document *document, const json_t *table, size_t index) {
  if (!table || json_array_size(table)) {
    return json_array_get(table, index);
  }
  if (!index) {
    const kp_long_table *long_table = long_table_of(document, table);
    if (!long_table) {
      return NULL;
    }
    kp_pipeline_start(&document->pipeline, (const kp_slice *)long_table->slices.first);
    document->rows = NULL;
    document->first_row = 0;
  }
  while (index - document->first_row >= json_array_size(document->rows)) {
    document->first_row += json_array_size(document->rows);
    if (!kp_pipeline_next(&document->pipeline, &document->rows)) {
      return NULL;
    }
    if (!document->rows) {
      explain(document);
      return NULL;
    }
  }
  return json_array_get(document->rows, index - document->first_row);
}

size_t kp_document_count_rows(const kp_document *document, const char *key) {
  const json_t *table = json_object_get(document->root, key);
  const kp_long_table *long_table = long_table_of(document, table);
  return json_array_size(table) + (long_table ? long_table->row_count : 0);
}

static void parse_outline(kp_document *document) {
  kp_outline *outline = &document->outline;
  kp_arena *arena = &document->memory.arena;
  json_error_t error;
  if (kp_outline_find(outline, arena, document->text, document->bytes)) {
    document->root = kp_parse_json(outline->rest, outline->rest_bytes, &error);
  } else if (!arena->failed && document->bytes > LARGE_BYTES &&
             document->text[document->bytes - 1] != '}') {
    // Parsing it whole would take ten times its size, only to say the same.
    say(document->problem, "it is cut short: the JSON breaks off");
    return;
  }
  if (!document->root) {
    explain(document);
  }
}

kp_twins kp_document_find_twins(kp_document *document) {
  const kp_long_table *tables = document->outline.tables;
  kp_chain slices = tables[KP_KERNELS_TABLE].slices;
  if (slices.first == slices.last) {
    return (kp_twins){0};
  }
  return kp_twins_find(&tables[KP_KERNELS_TABLE], &tables[KP_TREE_TABLE], &document->memory.arena);
}

void kp_document_leave_out(kp_document *document, const kp_twins *twins) {
  document->outline.tables[KP_KERNELS_TABLE].slices = twins->others;
}

bool kp_document_open(kp_document *document, const char *text, size_t bytes, kp_problem *problem) {
  if (bytes >= 3 && memcmp(text, BYTE_ORDER_MARK, 3) == 0) {
    text += 3;
    bytes -= 3;
  }
  while (bytes && kp_is_json_blank(text[bytes - 1])) {
    bytes--;
  }
  *document = (kp_document){.text = text, .bytes = bytes, .problem = problem};
  kp_scratch_init(&document->memory);
  kp_pipeline_open(&document->pipeline);
  size_t start = 0;
  while (start < bytes && kp_is_json_blank(text[start])) {
    start++;
  }
  if (bytes >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0)) {
    say(problem, "it was saved as UTF-16, but a profile is UTF-8");
  } else if (start == bytes || (text[start] != '{' && text[start] != '[')) {
    say(problem, bytes ? "it is not a kp profile, nor any JSON object. Profiles end in .json"
                       : "it is empty");
  } else {
    parse_outline(document);
  }
  return document->root;
}

void kp_document_close(kp_document *document) {
  json_decref(document->root);
  kp_pipeline_close(&document->pipeline);
  kp_scratch_release(&document->memory);
}
