#include "common/model/names.h"

#include "common/base/hash.h"
#include "common/model/kind.h"

static kp_name *intern(kp_list *names, kp_arena *arena, const char *text, bool copy) {
  static kp_name other = {.text = KP_OTHER, .brief = KP_OTHER};
  if (!text) {
    return NULL;
  }
  size_t bytes = strlen(text);
  uint64_t hash = kp_hash_bytes(text, bytes, 0);
  KP_EACH_WITH_HASH (kp_name, name, &names->index, hash) {
    if (strcmp(name->text, text) == 0) {
      return name;
    }
  }
  const char *kept = copy ? kp_arena_copy(arena, text, bytes) : text;
  kp_name *name = kept ? kp_arena_alloc(arena, sizeof *name) : NULL;
  if (!name) {
    return &other;
  }
  name->text = name->brief = kept;
  kp_index_add(&names->index, arena, &name->entry.link, hash);
  kp_sequence_append(&names->rows, &name->entry);
  names->count++;
  return name;
}

kp_name *kp_names_keep(kp_list *names, kp_arena *arena, const char *text) {
  return intern(names, arena, text, false);
}

kp_name *kp_names_copy(kp_list *names, kp_arena *arena, const char *text) {
  return intern(names, arena, text, true);
}
