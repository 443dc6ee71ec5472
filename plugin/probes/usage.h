// Snapshots: a start point and a stop point give what the whole process used between them.
#pragma once

#include "common/model/profile.h"
#include "plugin/core/node.h"

// A call at least this long is worth measuring again.
extern uint64_t kp_snapshot_long_ticks;

// At init: ends the phase "startup", and begins the phase "run".
void kp_snapshot_init(void);
// Once the options and the clock are final.
void kp_snapshot_start(void);

// Whether the node's calls may be measured at all.
bool kp_snapshot_applies(const kp_node *node);

// Around a call whose node has KP_DUTY_SNAPSHOT; both may take that duty away.
// Returns whether this call is measured, in which case the stop must follow.
bool kp_snapshot_begin(kp_tree *tree, kp_node *node, uint64_t now);
void kp_snapshot_end(kp_node *node, uint64_t ticks, uint64_t now);

// For a report, in this order. The first adds the phases of the process and takes a last point;
// `thorough` lets it read PSS whatever that costs.
void kp_snapshot_collect_process(kp_profile *profile, uint64_t now, double ns_per_tick,
                                 bool thorough);
// Puts the node's usage into `metrics`, and a top-level region among the phases. A measured call
// that is `open` counts up to that last point.
void kp_snapshot_collect_node(kp_profile *profile, const kp_node *node, bool open, double *metrics);
