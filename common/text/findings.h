// What the figures say that a reader should act on. docs/resources.md states each rule.
#pragma once

#include "common/model/profile.h"

// `rule` is a word or two, such as "leak". `text` is one line, and lasts only for the call.
typedef void kp_finding_visitor(const char *rule, const char *text, void *context);

// Calls `visit` once for each rule that applies. The texts use the names' briefs.
void kp_findings_visit(const kp_profile *profile, kp_finding_visitor *visit, void *context);
