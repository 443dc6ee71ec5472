// Folded stacks for flame graphs: a line for each row of the tree, with its self time.
#include "cli/export/export.h"
#include "common/base/escape.h"

// Flame-graph tools take "level 2 500" for the path "level" with two counts. This is the space
// before such a number, or NULL.
static const char *space_before_final_number(const char *text) {
  const char *space = strrchr(text, ' ');
  return space && kp_is_digit(space[1]) && !space[1 + strspn(space + 1, "0123456789.")] ? space
                                                                                        : NULL;
}

static void put_frame(kp_out *out, const char *text) {
  const char *space = space_before_final_number(text);
  const char *end = space ? space : text + strlen(text);
  kp_out_text(out, *text ? "" : KP_UNNAMED);
  for (const char *semicolon; (semicolon = strchr(text, ';')); text = semicolon + 1) {
    kp_escape(out, text, (size_t)(semicolon - text));
    kp_out_text(out, "\\x3b");
  }
  kp_escape(out, text, (size_t)(end - text));
  if (space) {
    kp_out_format(out, "_%s", space + 1);
  }
}

// Room for the longest path, and for where each of its frames ends.
static size_t *make_room(const kp_profile *profile, kp_out *path) {
  const kp_row *root = &profile->rows.root;
  uint32_t deepest = 0;
  for (const kp_row *row = kp_tree_next(root); row; row = kp_tree_next(row)) {
    deepest = KP_MAX(deepest, row->depth);
  }
  size_t *ends = kp_arena_alloc(profile->arena, (deepest + 1) * sizeof *ends);
  for (const kp_row *row = kp_tree_next(root); ends && row; row = kp_tree_next(row)) {
    ends[row->depth] =
        ends[row->depth - 1] + KP_ESCAPE_GROWTH * strlen(row->name->text) + sizeof KP_UNNAMED;
    path->capacity = KP_MAX(path->capacity, ends[row->depth]);
  }
  path->data = kp_arena_alloc(profile->arena, path->capacity);
  return path->data ? ends : NULL;
}

void kp_export_folded(kp_out *out, kp_profile *profile, kp_export_options options) {
  (void)options;
  kp_out path = {0};
  size_t *ends = make_room(profile, &path);
  for (const kp_row *row = kp_tree_next(&profile->rows.root); ends && row;
       row = kp_tree_next(row)) {
    path.used = ends[row->depth - 1];
    kp_out_text(&path, row->depth > 1 ? ";" : "");
    put_frame(&path, row->name->text);
    ends[row->depth] = path.used;
    if (row->metrics[KP_SELF_NS] >= 0.5) {
      kp_out_bytes(out, path.data, path.used);
      kp_out_char(out, ' ');
      kp_out_fixed(out, row->metrics[KP_SELF_NS], 0);
      kp_out_char(out, '\n');
    }
  }
}
