#include "cli/read/twins.h"

#include "common/base/hash.h"

typedef struct {
  const char *start, *end;
} span;

typedef struct {
  kp_link link;
  span members;
  size_t position;
} tree_row;

static span trimmed(const kp_slice *row) {
  span text = {row->text, row->text + row->bytes};
  while (text.start < text.end && kp_is_json_blank(*text.start)) {
    text.start++;
  }
  while (text.start < text.end && kp_is_json_blank(text.end[-1])) {
    text.end--;
  }
  return text;
}

static size_t bytes_of(span text) {
  return (size_t)(text.end - text.start);
}

static bool skip(span *text, const char *word) {
  size_t bytes = strlen(word);
  bool found = bytes <= bytes_of(*text) && memcmp(text->start, word, bytes) == 0;
  text->start += found ? bytes : 0;
  return found;
}

static bool skip_id(span *text, const char *key) {
  if (!skip(text, key)) {
    return false;
  }
  while (text->start < text->end && kp_is_digit(*text->start)) {
    text->start++;
  }
  return skip(text, ",") || skip(text, "null,");
}

static void index_tree(kp_index *index, const kp_long_table *tree, kp_arena *arena) {
  size_t position = 0;
  KP_EACH (const kp_slice, row, tree->rows) {
    span text = trimmed(row);
    tree_row *known = skip_id(&text, "{\"id\":") && skip_id(&text, "\"parent\":")
                          ? kp_arena_alloc(arena, sizeof *known)
                          : NULL;
    if (known) {
      *known = (tree_row){.members = text, .position = position};
      kp_index_add(index, arena, &known->link, kp_hash_bytes(text.start, bytes_of(text), 0));
    }
    position++;
  }
}

static size_t look_up(kp_index *index, span members) {
  uint64_t hash = kp_hash_bytes(members.start, bytes_of(members), 0);
  KP_EACH_WITH_HASH (const tree_row, known, index, hash) {
    if (bytes_of(known->members) == bytes_of(members) &&
        memcmp(known->members.start, members.start, bytes_of(members)) == 0) {
      return known->position;
    }
  }
  return KP_NO_TWIN;
}

kp_twins kp_twins_find(const kp_long_table *kernels, const kp_long_table *tree, kp_arena *arena) {
  kp_index index = {0};
  index_tree(&index, tree, arena);
  kp_twins twins = {.in_tree = kp_arena_alloc(arena, kernels->row_count * sizeof(size_t))};
  KP_EACH (const kp_slice, row, kernels->rows) {
    span text = trimmed(row);
    if (!twins.in_tree || !skip(&text, "{")) {
      return (kp_twins){0};
    }
    twins.in_tree[twins.count] = look_up(&index, text);
    if (twins.in_tree[twins.count++] == KP_NO_TWIN) {
      kp_slices_add(&twins.others, arena, row);
    }
  }
  return arena->failed ? (kp_twins){0} : twins;
}
