// The kinds of value that an option takes.
#pragma once

#include "common/base/out.h"

// Each stores the value of `text` in `field` and returns true; or leaves the field alone and
// writes what is wrong to `problem`. `text` is not empty, and lasts. `keywords` reads "a|b|c".
typedef bool kp_value_parser(const char *text, const char *keywords, void *field, kp_out *problem);

kp_value_parser kp_parse_text;        // const char *
kp_value_parser kp_parse_regex;       // const char *
kp_value_parser kp_parse_path;        // kp_pattern
kp_value_parser kp_parse_log_target;  // kp_pattern, whose text may be "stderr" or "off"
kp_value_parser kp_parse_keyword;     // unsigned, its position among the keywords
kp_value_parser kp_parse_keyword_set; // unsigned, a bit for each position
kp_value_parser kp_parse_mode_or_set; // the same, but each of the first two must stand alone
kp_value_parser kp_parse_ranks;       // const char *, for kp_ranks_include
kp_value_parser kp_parse_count;       // uint64_t, at least 1
kp_value_parser kp_parse_interval;    // double: seconds, 0 for off, or KP_INTERVAL_AUTO
kp_value_parser kp_parse_memory_size; // size_t

bool kp_ranks_include(const char *ranks, unsigned rank);

// The edits that turn one word into the other, ignoring case and taking - for _.
size_t kp_spelling_distance(const char *a, size_t a_bytes, const char *b, size_t b_bytes);
