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

void kp_export_folded(kp_out *out, kp_profile *profile, kp_export_options options) {
  (void)options;
  // By depth, which is at most the number of rows.
  const char **path =
      kp_arena_alloc(profile->arena, (profile->rows.index.count + 1) * sizeof *path);
  for (const kp_row *row = kp_tree_next(&profile->rows.root); path && row;
       row = kp_tree_next(row)) {
    path[row->depth] = row->name->text;
    if (row->metrics[KP_SELF_NS] >= 0.5) {
      for (uint32_t depth = 1; depth <= row->depth; depth++) {
        put_frame(out, path[depth]);
        kp_out_char(out, depth < row->depth ? ';' : ' ');
      }
      kp_out_fixed(out, row->metrics[KP_SELF_NS], 0);
      kp_out_char(out, '\n');
    }
  }
}
