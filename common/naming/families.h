// Which of many labels belong to a family. Only the labels together show that a number counts.
#pragma once

#include "common/model/names.h"

enum {
  KP_FEWEST_FAMILY_MEMBERS = 10
};

typedef struct {
  kp_entry entry;
  struct {
    const kp_name *label; // Among the `texts`.
  } key;
  struct kp_family_shape *shape;
  struct kp_family *family; // NULL if it stays apart.
  double share;             // Of the run's time.
} kp_member;

typedef struct kp_family {
  kp_entry entry;
  struct {
    const kp_name *name; // Among the `texts`.
  } key;
  size_t members;
  double share;
  bool was_folded; // By the recorder, which kept no count.
} kp_family;

// Zeroed but for the arena, it is empty.
typedef struct {
  kp_arena *arena;
  kp_list texts;
  kp_list members; // Of kp_member: every label that has a number which may count.
  kp_list shapes, values, families;
  kp_buffer room;
} kp_families;

// `label` must outlive the families. It may be noted again, and its shares add up.
void kp_families_note(kp_families *families, const char *label, double share);

// Once all are noted, gives the members their families. False if there is none.
bool kp_families_settle(kp_families *families);
