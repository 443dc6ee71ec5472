// Short names for tables that stay recognisable and distinct.
#pragma once

#include "common/base/out.h"
#include "common/model/names.h"

// Sets the brief of every name of a row: unlike every other's, and at most `columns` wide (24 to
// 200), unless an indent or a family's count leaves under 18 for the text. A plain label that fits
// stays as it is. Without memory, names stay whole.
void kp_shorten_names(kp_list *names, kp_arena *arena, size_t columns);

// Whether a compiler wrote it, as the name of a type or a function, rather than a person.
bool kp_name_is_type(const char *text);

// What ends a family's brief: " (300 labels)". Nothing for another name.
void kp_name_write_members(kp_out *out, const kp_name *name);
