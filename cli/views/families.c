#include "cli/views/families.h"

#include "common/naming/fold.h"

static bool is_asked_for(const char *member, const char *family, const void *filter) {
  return filter && regexec(filter, member, 0, NULL, 0) == 0 &&
         regexec(filter, family, 0, NULL, 0) != 0;
}

kp_profile *kp_fold_for_selection(kp_profile *profile, const kp_selection *selection) {
  kp_profiles_fold(&profile, 1, &(kp_fold_exception){is_asked_for, selection->filter});
  return profile;
}
