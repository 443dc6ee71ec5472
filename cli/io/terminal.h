// What the terminal that an output goes to can show.
#pragma once

#include "common/text/page.h"

// Whether `descriptor` is a terminal that understands escape sequences.
bool kp_terminal_is_capable(int descriptor);

// As wide as COLUMNS says, else as the terminal, else 120. Only a terminal gets bars and colour.
kp_page kp_terminal_page(int descriptor);

// The terminal's size now. False if it has none.
bool kp_terminal_size(int descriptor, size_t *columns, size_t *lines);
