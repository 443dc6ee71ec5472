#include "plugin/setup/filter.h"

#include <errno.h>
#include <stddef.h>

void kp_filter_set(kp_filter *filter, const char *pattern) {
  filter->is_set = pattern && !regcomp(&filter->regex, pattern, REG_EXTENDED | REG_NOSUB);
}

bool kp_filter_passes(const kp_filter *filter, const char *name) {
  if (!filter->is_set || !name) {
    return !filter->is_set;
  }
  int saved_errno = errno;
  bool matches = regexec(&filter->regex, name, 0, NULL, 0) == 0;
  errno = saved_errno;
  return matches;
}
