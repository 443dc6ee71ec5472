#include "plugin/core/folding.h"

#include "common/base/escape.h"
#include "common/base/hash.h"
#include "common/naming/family.h"
#include "plugin/sys/pool.h"
#include "plugin/sys/warnings.h"

enum {
  COUNTERS = 1024,
  // One label cannot show that its number counts: "nrm2" must keep its name.
  MEMBERS_THAT_CONVINCE = 8,
};

const char *kp_folding_family_of(kp_folding *folding, kp_arena *arena, uint64_t place,
                                 const char *label, size_t *bytes) {
  if (!kp_pool_is_nearly_full() || !kp_buffer_fit(&folding->text, arena, *bytes + 1)) {
    return NULL;
  }
  kp_out text = kp_out_over(folding->text.data, *bytes + 1);
  const char *member = NULL;
  const char *family = NULL;
  for (const char *part = label; part < label + *bytes; part += strlen(part) + 1) {
    const char *written = text.data + text.used;
    if (kp_family_write(&text, part)) {
      member = part;
      family = written;
    } else {
      kp_out_text(&text, part);
    }
    kp_out_bytes(&text, "", part + strlen(part) < label + *bytes);
  }
  if (member && !folding->members) {
    folding->members = kp_arena_alloc(arena, COUNTERS);
  }
  if (!member || !folding->members) {
    return NULL;
  }
  uint8_t *members = &folding->members[kp_hash_bytes(text.data, text.used, place) % COUNTERS];
  if (*members < MEMBERS_THAT_CONVINCE) {
    ++*members;
    return NULL;
  }
  *bytes = text.used;
  kp_out_string(&text);
  kp_warn(
      KP_WARN_FAMILIES,
      "the tool neared KP_MAX_MEMORY, so from \"%s\" on, new names that differ only in a number "
      "share a row such as \"%s\". Totals stay exact.",
      kp_excerpt_of(member).text, kp_excerpt_of(family).text);
  return text.data;
}
