// What the figures say that a reader should act on. docs/resources.md states each rule.
#pragma once

#include "common/base/out.h"
#include "common/model/profile.h"

// `rule` is a word or two, such as "leak". `text` is one line, and lasts only for the call.
typedef void kp_finding_visitor(const char *rule, const char *text, void *context);

typedef struct {
  const char *name;
  void (*write)(kp_out *out, const kp_profile *profile); // Nothing, if the rule does not apply.
} kp_rule;

void kp_rules_visit(const kp_rule *rules, size_t count, const kp_profile *profile,
                    kp_finding_visitor *visit, void *context);

// Calls `visit` once for each rule that applies. The texts use the names' briefs.
void kp_findings_visit(const kp_profile *profile, kp_finding_visitor *visit, void *context);
