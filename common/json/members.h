// What the parts of the profile's JSON share.
#pragma once

#include "common/json/writer.h"
#include "common/model/profile.h"

static inline void kp_json_put_name(kp_json *json, const char *key, const kp_name *name) {
  kp_json_string(json, key, name ? name->text : NULL);
}

// Writes a list with one object for each row.
static inline void kp_json_put_all(kp_json *json, const char *key, kp_chain rows,
                                   void (*put_members)(kp_json *, const void *)) {
  kp_json_open(json, key, '[');
  for (const kp_entry *row = rows.first; row; row = row->next) {
    kp_json_open(json, NULL, '{');
    put_members(json, row);
    kp_json_close(json, '}');
  }
  kp_json_close(json, ']');
}

// Spaces, live allocations, churn and growth.
void kp_json_put_memory(kp_json *json, const kp_profile *profile);
