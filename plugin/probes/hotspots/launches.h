// Where kernels are launched.
#pragma once

#include "plugin/core/probe.h"
#include "plugin/sys/stacks/callers.h"

void kp_launches_start(unsigned probe_index);

// For the probe's hooks of these names.
kp_interest kp_launches_wants(const kp_node *node);
const char *kp_launches_relabel(const char *label);
bool kp_launches_begin(const kp_call *call);

// The stack of the node's first launch, or NULL.
const kp_stack *kp_launches_stack(const kp_node *node);
