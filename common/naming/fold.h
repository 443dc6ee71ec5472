// A profile in which each family of labels is one name, for the tables that people read.
#pragma once

#include "common/model/profile.h"

// Keeps some members out of their families.
typedef struct {
  bool (*picks)(const char *member, const char *family, const void *context);
  const void *context;
} kp_fold_exception;

// Replaces each of these complete profiles by a folded copy, in which the same labels are families.
// A copy is made in its original's arena, and the original stays as it was. One that has no family,
// or no memory for a copy, is not replaced. `apart` may be NULL.
void kp_profiles_fold(kp_profile **profiles, size_t count, const kp_fold_exception *apart);

static inline kp_profile *kp_profile_folded(kp_profile *profile) {
  kp_profiles_fold(&profile, 1, NULL);
  return profile;
}
