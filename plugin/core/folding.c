#include "plugin/core/folding.h"

#include "common/base/escape.h"
#include "common/base/hash.h"
#include "common/naming/family.h"
#include "plugin/sys/pool.h"
#include "plugin/sys/warnings.h"

enum {
  COUNTERS = 512,
  COUNTERS_TRIED = 8,
  // One label cannot show that its number counts: "nrm2" must keep its name.
  MEMBERS_THAT_CONVINCE = 8,
};

// No two families share a count. A new one takes the place of the one with the fewest members.
static kp_family_counter *counter_of(kp_family_counter *counters, uint64_t hash) {
  kp_family_counter fresh = {.hash = (uint32_t)(hash >> 32)};
  kp_family_counter *fewest = &counters[hash % COUNTERS];
  for (size_t i = 0; i < COUNTERS_TRIED; i++) {
    kp_family_counter *counter = &counters[(hash + i) % COUNTERS];
    if (counter->hash == fresh.hash) {
      return counter;
    }
    fewest = counter->members < fewest->members ? counter : fewest;
  }
  *fewest = fresh;
  return fewest;
}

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
  if (member && !folding->counters) {
    folding->counters = kp_arena_alloc(arena, COUNTERS * sizeof *folding->counters);
  }
  if (!member || !folding->counters) {
    return NULL;
  }
  kp_family_counter *counter =
      counter_of(folding->counters, kp_hash_bytes(text.data, text.used, place));
  if (counter->members < MEMBERS_THAT_CONVINCE) {
    counter->members++;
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
