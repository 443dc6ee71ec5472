#include "plugin/options/filter.h"

#include "plugin/sys/own_stack.h"

void kp_filter_set(kp_filter *filter, const char *pattern) {
  filter->is_set = pattern && !regcomp(&filter->regex, pattern, REG_EXTENDED | REG_NOSUB);
}

typedef struct {
  const regex_t *regex;
  const char *name;
  bool matches;
} search;

static void match(void *given) {
  search *s = given;
  s->matches = regexec(s->regex, s->name, 0, NULL, 0) == 0;
}

bool kp_filter_passes(const kp_filter *filter, const char *name) {
  if (!filter->is_set || !name) {
    return !filter->is_set;
  }
  search s = {&filter->regex, name, false};
  kp_own_stack_run(match, &s); // glibc's regexec takes 20 KiB of stack.
  return s.matches;
}
