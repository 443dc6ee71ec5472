// A profile's table of copies, and what Kokkos's own kernels say about the calls around them.
#pragma once

#include "common/model/profile.h"
#include "plugin/core/node.h"

// Adds what a node shows of a copy: the node's own `metrics` if it is one, or how its parent was
// done. `metrics` is NULL for a node without a row.
void kp_collect_copy(kp_profile *profile, const kp_node *node, const double *metrics);

// Whether the node is the kernel that does the zeroing inside a View's initialisation.
bool kp_node_zeroes_new_view(const kp_node *node);
