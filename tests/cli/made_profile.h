// Profiles with exact figures for the tests of kp's tables: played on the fake clock, then edited.
#pragma once

#include "tests/support/scenario.h"
#include "tests/support/workspace.h"

#include <stdio.h>

// Leaves <prefix>.json and <prefix>.txt in the workspace.
static inline void make_profile(const char *prefix, void (*events)(void)) {
  play(events, WITH(output_to(prefix), "KP_SNAPSHOT=off"));
}

static inline json_t *open_profile(const char *name) {
  json_t *profile = json_load_file(in_workspace(name), 0, NULL);
  assert_non_null(profile);
  return profile;
}

// Replaces the file at once, as the plugin does, and frees the profile.
static inline void save_profile(json_t *profile, const char *name) {
  assert_int_equal(json_dump_file(profile, in_workspace("saving"), 0), 0);
  assert_int_equal(rename(in_workspace("saving"), in_workspace(name)), 0);
  json_decref(profile);
}

static inline void set_members(json_t *object, const char *members) {
  json_t *changes = json_loads(members, 0, NULL);
  assert_int_equal(json_object_update(object, changes), 0);
  json_decref(changes);
}

static inline void edit_run(const char *name, const char *members) {
  json_t *profile = open_profile(name);
  set_members(member(profile, "run"), members);
  save_profile(profile, name);
}

// Edits the kernel's flat row and its rows in the tree.
static inline void edit_kernel(const char *name, const char *kernel_name, const char *members) {
  json_t *profile = open_profile(name);
  set_members(named(profile, "kernels", kernel_name), members);
  size_t index;
  json_t *row;
  json_array_foreach (member(profile, "tree"), index, row) {
    if (strcmp(string(row, "name"), kernel_name) == 0) {
      set_members(row, members);
    }
  }
  save_profile(profile, name);
}

static inline void launch(const char *label, unsigned calls, uint64_t ns) {
  for (unsigned i = 0; i < calls; i++) {
    kernel(label, ns);
  }
}

static inline void assert_in_order(const char *text, const char *first, const char *second) {
  assert_contains(text, first);
  assert_contains(strstr(text, first), second);
}

static inline void assert_refused(outcome o, const char *message) {
  assert_exited_with(o, 2);
  assert_string_equal(o.out, "");
  assert_contains(o.err, message);
}
