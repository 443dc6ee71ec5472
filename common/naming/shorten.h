// Short names for tables that stay recognisable and distinct.
#pragma once

#include "common/model/names.h"

// Sets the brief of every name of a row: at most `columns` wide (24 to 200), and unlike every
// other's. A plain label that fits stays as it is. Without memory, names stay whole.
void kp_shorten_names(kp_list *names, kp_arena *arena, size_t columns);
