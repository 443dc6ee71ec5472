#include "common/model/names.h"

#include "common/base/hash.h"
#include "common/model/kind.h"

static kp_name other = {.text = KP_OTHER, .brief = KP_OTHER};

static kp_name *look_up(const kp_list *names, const char *text, uint64_t hash) {
  KP_EACH_WITH_HASH (kp_name, name, (kp_index *)&names->index, hash) {
    if (strcmp(name->text, text) == 0) {
      return name->family ? name->family : name;
    }
  }
  return NULL;
}

static kp_name *intern(kp_list *names, kp_arena *arena, const char *text, bool copy) {
  if (!text) {
    return NULL;
  }
  size_t bytes = strlen(text);
  uint64_t hash = kp_hash_bytes(text, bytes, 0);
  kp_name *known = look_up(names, text, hash);
  if (known) {
    return known;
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

kp_name *kp_names_find(const kp_list *names, const char *text) {
  return look_up(names, text, kp_hash_bytes(text, strlen(text), 0));
}

void kp_names_redirect(kp_list *names, kp_arena *arena, const char *text, kp_name *family) {
  kp_name *member = kp_names_keep(names, arena, text);
  if (member != &other && member != family) {
    member->family = family;
  }
}
