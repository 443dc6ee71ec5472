// The numbers in a label, and what each of them stands for.
#pragma once

#include "common/base/compiler.h"

typedef enum {
  KP_NUMBER_NAMING,   // Says what the thing is: level 2, 3D.
  KP_NUMBER_COUNTER,  // step 17, buffer_204
  KP_NUMBER_ENDING,   // Ends a word. It counts in step17, but not in nrm2.
  KP_NUMBER_PLACE,    // In the source or the binary: a line, a column, an offset, a lambda's #2.
  KP_NUMBER_TEMPLATE, // Among template arguments, where true and false are numbers too.
} kp_number_role;

typedef struct {
  const char *label;
  const char *gap;         // Where the text since the number before starts.
  const char *start, *end; // After the last number, both are the label's end.
  kp_number_role role;
  size_t depth; // In angle brackets.
  bool in_view_label, follows_template;
} kp_number;

static inline kp_number kp_numbers_of(const char *label) {
  return (kp_number){.label = label, .end = label};
}

// Moves on to the next number. False if there is none.
bool kp_number_next(kp_number *number);

static inline bool kp_number_may_count(const kp_number *number) {
  return number->role == KP_NUMBER_COUNTER || number->role == KP_NUMBER_ENDING;
}
