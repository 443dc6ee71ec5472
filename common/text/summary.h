// The summary: a profile as text, with what matters most at the top.
#pragma once

#include "common/base/out.h"
#include "common/model/profile.h"

// The profile must be complete. Sets the briefs of its names.
void kp_summary_write(kp_out *out, kp_profile *profile);

// Something that may have to be said about a profile.
typedef struct {
  const char *name; // A word or two, such as "leak". NULL ends a list of rules.
  // One line, with the names' briefs; nothing if the rule does not apply.
  void (*write)(kp_out *out, const kp_profile *profile);
} kp_rule;

enum {
  KP_RULE_TEXT_BYTES = 2048
};

// What changes how the figures should be read.
extern const kp_rule kp_caveat_rules[];
// What the figures say that a reader should act on. docs/resources.md states each rule.
extern const kp_rule kp_finding_rules[];

// One escaped line on how a run that was not finalized stands, and what was in flight.
void kp_summary_describe_ending(kp_out *out, const kp_run *run);
