#include "cli/diff/pairs.h"

#include "common/naming/type_name.h"

typedef struct {
  const char *at;
  size_t depth; // In angle brackets.
  size_t label_depth;
} cursor;

// A word or one other character; or a value among template arguments.
typedef struct {
  const char *text;
  size_t bytes;
  bool is_value;
} piece;

static bool is_word(piece word, const char *text) {
  return word.bytes == strlen(text) && memcmp(word.text, text, word.bytes) == 0;
}

static piece next_piece(cursor *name) {
  const char *start = name->at;
  bool is_number = kp_is_digit(start[*start == '-']);
  name->at++;
  while ((is_number || kp_is_word_byte(*start)) &&
         (kp_is_word_byte(*name->at) || (is_number && *name->at == '.'))) {
    name->at++;
  }
  name->depth += *start == '<';
  name->depth -= *start == '>' && name->depth;
  // A View's label, in square brackets, is the user's text whatever it holds.
  name->label_depth += *start == '[' && !name->depth;
  name->label_depth -= *start == ']' && !name->depth && name->label_depth;
  piece next = {start, (size_t)(name->at - start), false};
  next.is_value = name->depth && !name->label_depth &&
                  (is_number || is_word(next, "true") || is_word(next, "false"));
  return next;
}

static const kp_name *without_values(kp_list *shapes, kp_arena *arena, const char *text) {
  size_t bytes = strlen(text) + 1;
  char *shape = kp_arena_alloc(arena, bytes);
  if (!shape) {
    return NULL;
  }
  kp_out out = kp_out_over(shape, bytes);
  for (cursor name = {.at = text}; *name.at;) {
    piece next = next_piece(&name);
    kp_out_bytes(&out, next.is_value ? "0" : next.text, next.is_value ? 1 : next.bytes);
  }
  return kp_names_keep(shapes, arena, kp_out_string(&out));
}

void kp_pair_describe_renaming(kp_out *out, const kp_pair *pair) {
  const char *separator = "";
  cursor older = {.at = pair->older->name->text};
  cursor newer = {.at = pair->newer->name->text};
  while (*older.at && *newer.at) {
    piece was = next_piece(&older);
    piece is = next_piece(&newer);
    if (was.bytes != is.bytes || memcmp(was.text, is.text, is.bytes) != 0) {
      kp_out_text(out, separator);
      kp_out_bytes(out, was.text, was.bytes);
      kp_out_text(out, " -> ");
      kp_out_bytes(out, is.text, is.bytes);
      separator = ", ";
    }
  }
}

typedef struct {
  bool any_device, any_values;
} likeness;

// The unpaired rows that look alike.
typedef struct {
  kp_entry entry;
  struct {
    const kp_name *name, *device;
    size_t kind;
    const kp_path *path;
  } key;
  size_t old_count, new_count;
  kp_pair *older, *newer;
} look_alikes;

static void join_unique(kp_sequence pairs, likeness alike, kp_profile *home) {
  kp_arena *arena = home->arena;
  kp_list names = {0};
  kp_list groups = {0};
  KP_EACH (kp_pair, pair, pairs) {
    if (!pair->older == !pair->newer) {
      continue;
    }
    const kp_row *row = pair->latest;
    const kp_name *name = alike.any_values ? without_values(&names, arena, row->name->text)
                                           : kp_names_keep(&names, arena, row->name->text);
    const kp_name *device =
        alike.any_device ? NULL : kp_names_keep(&names, arena, kp_name_text(row->device));
    look_alikes *group = KP_LIST_ROW(look_alikes, &groups, arena, name, device, row->kind,
                                     kp_profile_import_path(home, row->path));
    if (group) {
      ++*(pair->older ? &group->old_count : &group->new_count);
      *(pair->older ? &group->older : &group->newer) = pair;
    }
  }
  KP_EACH (look_alikes, group, groups.rows) {
    if (group->old_count == 1 && group->new_count == 1) {
      group->newer->older = group->older->older;
      group->older->older = NULL;
    }
  }
}

static void add_singles(kp_sequence *pairs, kp_sequence rows, bool are_new, kp_arena *arena) {
  KP_EACH (const kp_row, row, rows) {
    kp_pair *pair = kp_arena_alloc(arena, sizeof *pair);
    if (pair) {
      *(are_new ? &pair->newer : &pair->older) = pair->latest = row;
      kp_sequence_append(pairs, &pair->entry);
    }
  }
}

static bool is_empty(const void *pair, const void *unused) {
  (void)unused;
  return !((const kp_pair *)pair)->older && !((const kp_pair *)pair)->newer;
}

static kp_sequence pair_rows(kp_sequence older, kp_sequence newer, kp_profile *home) {
  static const likeness rounds[] = {{false, false}, {true, false}, {false, true}, {true, true}};
  kp_sequence all = {0};
  add_singles(&all, newer, true, home->arena);
  add_singles(&all, older, false, home->arena);
  for (size_t i = 0; i < KP_COUNT(rounds); i++) {
    join_unique(all, rounds[i], home);
  }
  kp_sequence_remove(&all, is_empty, NULL);
  KP_EACH (kp_pair, pair, all) {
    pair->name = kp_profile_import_name(home, pair->latest->name);
    pair->name->of_row = true;
  }
  return all;
}

kp_comparison kp_compare(kp_profile *older, kp_profile *newer) {
  kp_comparison both = {.older = older, .newer = newer};
  both.kernels = pair_rows(older->rows.kernels, newer->rows.kernels, newer);
  both.regions = pair_rows(older->rows.regions, newer->rows.regions, newer);
  if (!isnan(older->run.mpi_ns) && !isnan(newer->run.mpi_ns)) {
    both.mpi = pair_rows(older->rows.mpi, newer->rows.mpi, newer);
  }
  return both;
}
