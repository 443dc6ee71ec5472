#include "tests/support/compare.h"

#include "common/base/compiler.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_among(const char *key, const char *const *keys) {
  while (keys && *keys && strcmp(*keys, key) != 0) {
    keys++;
  }
  return keys && *keys;
}

// What tells a row from the others of its list: its texts, its path, and its parent's identity.
static char *identity_of(const json_t *row, const json_t *identities) {
  json_t *parts = json_object();
  const char *key;
  json_t *value;
  json_object_foreach ((json_t *)row, key, value) {
    if (json_is_string(value) || !strcmp(key, "path") || !strcmp(key, "rank") ||
        !strcmp(key, "line")) {
      json_object_set(parts, key, value);
    }
  }
  const json_t *parent = json_object_get(row, "parent");
  if (json_is_integer(parent)) {
    json_object_set(parts, "parent",
                    json_array_get(identities, (size_t)json_integer_value(parent)));
  }
  char *identity = json_dumps(parts, JSON_SORT_KEYS | JSON_COMPACT);
  json_decref(parts);
  return identity;
}

// The rows of a list, as an object by identity. A nested identity is replaced by its hash.
static json_t *by_identity(const json_t *rows) {
  json_t *indexed = json_object();
  json_t *identities = json_array();
  for (size_t i = 0; i < json_array_size(rows); i++) {
    char *identity = identity_of(json_array_get(rows, i), identities);
    assert_null(json_object_get(indexed, identity));
    json_object_set(indexed, identity, json_array_get(rows, i));
    uint64_t hash = 0;
    for (const char *at = identity; *at; at++) {
      hash = (hash ^ (unsigned char)*at) * 1099511628211U;
    }
    json_array_append_new(identities, json_integer((json_int_t)(hash >> 1)));
    free(identity);
  }
  json_decref(identities);
  return indexed;
}

static void compare_numbers(double a, double b, const char *key) {
  bool rounded = !strcmp(key, "m2") || kp_starts_with(key, "stddev") || !strcmp(key, "margin_ns");
  if (rounded ? fabs(a - b) > 0.05 + 1e-4 * fabs(a) : a != b) {
    fail_msg("%s is %.17g in one profile and %.17g in the other", key, a, b);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a profile nests.
static void compare(const json_t *a, const json_t *b, const char *key, const char *const *ignored) {
  if (!b || json_object_size(a) != json_object_size(b) ||
      json_array_size(a) != json_array_size(b)) {
    fail_msg("%s differs in size, or is missing from one profile", key);
  }
  if (json_is_number(a) && json_is_number(b)) {
    compare_numbers(json_number_value(a), json_number_value(b), key);
  } else if (json_is_object(json_array_get(a, 0)) && strcmp(key, "memory_series") != 0) {
    json_t *rows[] = {by_identity(a), by_identity(b)};
    compare(rows[0], rows[1], key, ignored);
    json_decref(rows[0]);
    json_decref(rows[1]);
  } else if (json_is_object(a)) {
    const char *member_key;
    json_t *value;
    json_object_foreach ((json_t *)a, member_key, value) {
      if (!is_among(member_key, ignored) &&
          !is_among(member_key, (const char *[]){"id", "parent", NULL})) {
        compare(value, json_object_get(b, member_key), member_key, ignored);
      }
    }
  } else if (!json_equal(a, b)) {
    fail_msg("%s differs", key);
  }
}

void assert_same_profile(const json_t *a, const json_t *b, const char *const *ignored) {
  assert_true(json_is_object(a));
  compare(a, b, "the profile", ignored);
}
