// Tracked bytes and RSS over the run: one series in time, and one for each region that looks like
// the program's main loop. A full series drops every other point, so each has a fixed size.
#pragma once

#include "common/model/profile.h"
#include "plugin/core/probe.h"

void kp_series_start(void);

// Takes a point in time, if one is due. Returns when the next one will be.
uint64_t kp_series_tick(uint64_t now);

// Whether a new node may turn out to be the main loop: a region at the top of the tree, or inside
// regions that are on their first call.
bool kp_series_may_be_loop(const kp_node *node);
// After the call of such a node that its `notable_call` names. Sets the next one.
void kp_series_add_loop_point(const kp_node *node, uint64_t now);

// After the calls: copies the series in time, and fits the growth.
void kp_series_collect(kp_profile *profile, double ns_per_tick);
