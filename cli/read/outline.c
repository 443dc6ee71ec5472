#include "cli/read/outline.h"

enum {
  SLICE_BYTES = 64 << 10,
  // Less cannot be a valid row. It joins the next, so that a list of digits takes little memory.
  SHORTEST_ROW_BYTES = 16,
};

static const char *const long_keys[KP_LONG_TABLES] = {[KP_TREE_TABLE] = "tree",
                                                      [KP_KERNELS_TABLE] = "kernels",
                                                      "regions",
                                                      "fences",
                                                      "sections",
                                                      "gaps",
                                                      "live",
                                                      "copies",
                                                      "churn"};

// The quote that closes the string which opens at `at`, or else the last byte.
static const char *end_of_string(const char *at, const char *end) {
  for (at++; at < end && *at != '"'; at++) {
    at += *at == '\\' && at + 1 < end;
  }
  return KP_MIN(at, end - 1);
}

static kp_slice *append(kp_chain *slices, kp_arena *arena, const char *text, size_t bytes) {
  kp_slice *slice = kp_arena_alloc(arena, sizeof *slice);
  if (slice) {
    *slice = (kp_slice){.text = text, .bytes = bytes};
    kp_chain_append(slices, &slice->entry);
  }
  return slice;
}

void kp_slices_add(kp_chain *slices, kp_arena *arena, const kp_slice *row) {
  kp_slice *last = (kp_slice *)slices->last;
  if (last && last->bytes < SLICE_BYTES && last->text + last->bytes + 1 == row->text) {
    last->bytes += 1 + row->bytes;
  } else {
    append(slices, arena, row->text, row->bytes);
  }
}

static void add_row(kp_long_table *table, kp_arena *arena, const char *start, const char *end) {
  const kp_slice *row = append(&table->rows, arena, start, (size_t)(end - start));
  if (row) {
    kp_slices_add(&table->slices, arena, row);
    table->row_count++;
  }
}

// From just inside the table's bracket to the one that closes it, or to `end`.
static const char *cut_table(kp_long_table *table, kp_arena *arena, const char *at,
                             const char *end) {
  static const bool matters[256] = {
      ['"'] = true, ['['] = true, [']'] = true, ['{'] = true, ['}'] = true};
  const char *start = at;
  for (size_t depth = 0; at < end; at++) {
    if (!matters[(unsigned char)*at] && depth) {
      continue;
    }
    if (*at == '"') {
      at = end_of_string(at, end);
    } else if (*at == '[' || *at == '{') {
      depth++;
    } else if ((*at == ']' || *at == '}') && !depth--) {
      break;
    } else if (*at == ',' && !depth && at - start >= SHORTEST_ROW_BYTES) {
      add_row(table, arena, start, at);
      start = at + 1;
    }
  }
  add_row(table, arena, start, at);
  return at;
}

// Of a repeated key the last counts, as in Jansson.
static kp_long_table *begin_table(kp_outline *outline, const char *key, size_t bytes) {
  for (size_t i = 0; i < KP_LONG_TABLES; i++) {
    if (strlen(long_keys[i]) == bytes && memcmp(long_keys[i], key, bytes) == 0) {
      outline->tables[i] = (kp_long_table){.key = long_keys[i]};
      return &outline->tables[i];
    }
  }
  return NULL;
}

static void keep(kp_outline *outline, const char *start, const char *end) {
  memcpy(outline->rest + outline->rest_bytes, start, (size_t)(end - start));
  outline->rest_bytes += (size_t)(end - start);
}

bool kp_outline_find(kp_outline *outline, kp_arena *arena, const char *text, size_t bytes) {
  *outline = (kp_outline){.rest = kp_arena_alloc(arena, bytes)};
  const char *end = text + bytes;
  const char *kept = text;
  const char *string = text; // The latest, which a colon shows to have been a key.
  size_t string_bytes = 0;
  kp_long_table *table = NULL;
  size_t depth = 0;
  for (const char *at = text; outline->rest && at < end; at++) {
    if (*at == '"') {
      string = at + 1;
      at = end_of_string(at, end);
      string_bytes = at < string ? 0 : (size_t)(at - string);
    } else if (*at == ':' && depth == 1) {
      table = begin_table(outline, string, string_bytes);
    } else if (*at == '[' && depth == 1 && table) {
      keep(outline, kept, at + 1);
      kept = cut_table(table, arena, at + 1, end);
      if (kept == end) {
        return false;
      }
      at = kept;
    } else {
      depth += *at == '[' || *at == '{';
      depth -= *at == ']' || *at == '}';
    }
  }
  if (outline->rest) {
    keep(outline, kept, end);
  }
  return !depth && !arena->failed;
}
