#include "common/naming/families.h"

#include "common/base/hash.h"
#include "common/naming/family.h"
#include "common/naming/numbers.h"

enum {
  MOST_COUNTERS = 8,
  FEWEST_COMBINATIONS = 32, // Of numbers that each take few values, as in "block (3,4)".
};

static const double NOTICEABLE_SHARE = 0.01;

// The labels that are the same once every number that may count is taken out.
typedef struct kp_family_shape {
  kp_entry entry;
  struct {
    const kp_name *text;
  } key;
  size_t members;
  size_t values[MOST_COUNTERS]; // That each of its numbers takes, up to enough for a family.
} shape;

typedef struct {
  kp_entry entry;
  struct {
    const shape *shape;
    size_t position;
    uint64_t hash;
  } key;
} value;

// NULL if the label has none of these counters, and without memory.
static const kp_name *with_counters_as_n(kp_families *families, const char *label,
                                         uint64_t counters) {
  size_t bytes = strlen(label) + 1;
  if (!kp_buffer_fit(&families->room, families->arena, bytes)) {
    return NULL;
  }
  kp_out out = kp_out_over(families->room.data, bytes);
  return kp_family_write_some(&out, label, counters)
             ? kp_names_copy(&families->texts, families->arena, kp_out_string(&out))
             : NULL;
}

static void count_values(kp_families *families, shape *form, const char *label) {
  size_t position = 0;
  for (kp_number number = kp_numbers_of(label);
       position < MOST_COUNTERS && kp_number_next(&number);) {
    if (kp_number_may_count(&number) && form->values[position] < KP_FEWEST_FAMILY_MEMBERS) {
      size_t known = kp_list_count(&families->values);
      KP_LIST_ROW(value, &families->values, families->arena, form, position,
                  kp_hash_bytes(number.start, (size_t)(number.end - number.start), 0));
      form->values[position] += kp_list_count(&families->values) > known;
    }
    position += kp_number_may_count(&number);
  }
}

void kp_families_note(kp_families *families, const char *label, double share) {
  const kp_name *text =
      strpbrk(label, "0123456789") ? with_counters_as_n(families, label, UINT64_MAX) : NULL;
  if (!text) {
    // It may be a family's own name.
    if (strchr(label, 'N')) {
      kp_names_keep(&families->texts, families->arena, label)->of_row = true;
    }
    return;
  }
  shape *form = KP_LIST_ROW(shape, &families->shapes, families->arena, text);
  const kp_name *name = kp_names_keep(&families->texts, families->arena, label);
  kp_member *member =
      form ? KP_LIST_ROW(kp_member, &families->members, families->arena, name) : NULL;
  if (!member) {
    return;
  }
  member->share += share;
  if (!member->shape) {
    member->shape = form;
    form->members++;
    count_values(families, form, label);
  }
}

static uint64_t numbers_with(const shape *form, size_t fewest_values) {
  uint64_t numbers = 0;
  for (size_t i = 0; i < MOST_COUNTERS; i++) {
    numbers |= (uint64_t)(form->values[i] >= fewest_values) << i;
  }
  return numbers;
}

// So "stage 2 of step 17" keeps its stage, if there are only a few.
static uint64_t counters_of(const shape *form) {
  if (form->key.text->of_row) {
    return UINT64_MAX;
  }
  uint64_t counters = numbers_with(form, KP_FEWEST_FAMILY_MEMBERS);
  return counters || form->members < FEWEST_COMBINATIONS ? counters : numbers_with(form, 2);
}

static void join_family(kp_families *families, kp_member *member) {
  const kp_name *name =
      with_counters_as_n(families, member->key.label->text, counters_of(member->shape));
  kp_family *family =
      name ? KP_LIST_ROW(kp_family, &families->families, families->arena, name) : NULL;
  if (family) {
    member->family = family;
    family->members++;
    family->share += member->share;
    family->was_folded = name->of_row;
  }
}

bool kp_families_settle(kp_families *families) {
  KP_EACH (kp_member, member, families->members.rows) {
    join_family(families, member);
  }
  bool found = false;
  KP_EACH (kp_member, member, families->members.rows) {
    const kp_family *family = member->family;
    // A family must not hide the one member that takes most of its time.
    if (family && !family->was_folded &&
        (family->members == 1 ||
         (member->share > family->share / 2 && member->share >= NOTICEABLE_SHARE))) {
      member->family = NULL;
    }
    found |= member->family != NULL;
  }
  return found;
}
