#include "cli/io/inputs.h"

#include "cli/io/message.h"
#include "cli/io/prefix.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
  DEEPEST_FOLDER = 4
};

typedef struct {
  kp_inputs *inputs;
  kp_arena *arena;
  const char *extension;
  char gzipped_extension[32];
  const char *gzipped; // A file of the operand in hand that ends so, or NULL.
} search;

static bool add(kp_inputs *inputs, kp_arena *arena, kp_input input) {
  size_t count = inputs->count;
  if ((count & (count - 1)) == 0) {
    kp_input *larger = kp_arena_alloc(arena, KP_MAX(2 * count, 1) * sizeof *larger);
    if (larger && count) {
      memcpy(larger, inputs->files, count * sizeof *larger);
    }
    inputs->files = larger;
  }
  if (!inputs->files || !input.path) {
    kp_say("out of memory");
    return false;
  }
  inputs->files[inputs->count++] = input;
  return true;
}

static const char *path_in(kp_arena *arena, const char *folder, const char *name) {
  size_t bytes = strlen(folder) + strlen(name) + 2;
  char *path = kp_arena_alloc(arena, bytes);
  if (path) {
    (void)snprintf(path, bytes, "%s%s%s", folder, kp_ends_with(folder, "/") ? "" : "/", name);
  }
  return path;
}

// NOLINTNEXTLINE(misc-no-recursion): `levels` bounds it.
static bool add_folder(search *s, const char *folder, unsigned levels) {
  struct dirent **entries;
  int count = scandir(folder, &entries, NULL, versionsort);
  if (count < 0) {
    kp_say("%s: %s", folder, strerror(errno));
    return false;
  }
  bool added = true;
  for (int i = 0; i < count; i++) {
    const char *name = entries[i]->d_name;
    bool is_wanted = kp_ends_with(name, s->extension);
    if (*name != '.' && kp_ends_with(name, s->gzipped_extension)) {
      s->gzipped = s->gzipped ? s->gzipped : path_in(s->arena, folder, name);
    } else if (added && *name != '.' && (is_wanted || levels)) {
      const char *path = path_in(s->arena, folder, name);
      struct stat status;
      // One that cannot be looked at is kept, for the reader to say why.
      if (!path || stat(path, &status) || S_ISREG(status.st_mode)) {
        added = !is_wanted || add(s->inputs, s->arena, (kp_input){path, true});
      } else if (levels && S_ISDIR(status.st_mode)) {
        added = add_folder(s, path, levels - 1);
      }
    }
    free(entries[i]);
  }
  free(entries);
  return added;
}

static bool add_prefix(search *s, const char *prefix, const char *extension) {
  glob_t files;
  bool passed_over;
  if (!kp_prefix_find(&files, prefix, extension, &passed_over)) {
    return true;
  }
  if (passed_over) {
    kp_say_warning("there are both %s%s and files of ranks, %s-r*%s. The newer is read: %s%s",
                   prefix, extension, prefix, extension, *files.gl_pathv,
                   files.gl_pathc > 1 ? " and the other ranks" : "");
  }
  bool added = true;
  for (size_t i = 0; added && i < files.gl_pathc; i++) {
    const char *path = kp_arena_copy(s->arena, files.gl_pathv[i], strlen(files.gl_pathv[i]));
    added = add(s->inputs, s->arena, (kp_input){path, true});
  }
  globfree(&files);
  return added;
}

static bool add_operand(search *s, const char *operand, unsigned levels) {
  size_t known = s->inputs->count;
  struct stat status;
  bool exists = !stat(operand, &status);
  bool is_folder = exists && S_ISDIR(status.st_mode);
  s->gzipped = NULL;
  if (is_folder && !add_folder(s, operand, levels)) {
    return false;
  }
  // A run's files are often named after its program, which may lie beside them.
  bool may_be_prefix =
      !exists || is_folder || (S_ISREG(status.st_mode) && status.st_mode & S_IXUSR);
  // The reader says what is wrong with gzipped ones.
  const char *const endings[] = {s->extension, s->gzipped_extension, exists ? NULL : ".gz"};
  for (size_t i = 0; may_be_prefix && i < KP_COUNT(endings); i++) {
    if (s->inputs->count == known && endings[i] && !add_prefix(s, operand, endings[i])) {
      return false;
    }
  }
  bool found = s->inputs->count > known;
  if (s->gzipped && found) {
    kp_say_warning("gzipped files, such as %s, are left out. Unpack them with gunzip", s->gzipped);
  } else if (s->gzipped) {
    kp_say("%s: this folder has only gzipped %s files. Unpack them with gunzip", operand,
           s->extension);
  } else if (is_folder && !found) {
    kp_say("%s: this folder has no %s file", operand, s->extension);
  }
  return found || (!is_folder && add(s->inputs, s->arena, (kp_input){operand, false}));
}

bool kp_inputs_find(kp_inputs *inputs, kp_arena *arena, char *const *operands, size_t count,
                    const char *extension, bool subfolders) {
  *inputs = (kp_inputs){0};
  search s = {inputs, arena, .extension = extension};
  (void)snprintf(s.gzipped_extension, sizeof s.gzipped_extension, "%s.gz", s.extension);
  for (size_t i = 0; i < count; i++) {
    if (!add_operand(&s, operands[i], subfolders ? DEEPEST_FOLDER : 0)) {
      return false;
    }
  }
  return true;
}
