#include "cli/io/inputs.h"

#include "cli/io/message.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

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

static bool add_folder(kp_inputs *inputs, kp_arena *arena, const char *folder,
                       const char *extension) {
  struct dirent **entries;
  int count = scandir(folder, &entries, NULL, versionsort);
  if (count < 0) {
    kp_say("%s: %s", folder, strerror(errno));
    return false;
  }
  size_t known = inputs->count;
  bool added = true;
  for (int i = 0; i < count; i++) {
    const char *name = entries[i]->d_name;
    if (added && *name != '.' && kp_ends_with(name, extension)) {
      const char *path = path_in(arena, folder, name);
      struct stat status;
      // One that cannot be looked at is kept, for the reader to say why.
      if (!path || stat(path, &status) || S_ISREG(status.st_mode)) {
        added = add(inputs, arena, (kp_input){path, true});
      }
    }
    free(entries[i]);
  }
  free(entries);
  if (added && inputs->count == known) {
    kp_say("%s: this folder has no %s file", folder, extension);
  }
  return added && inputs->count > known;
}

bool kp_inputs_find(kp_inputs *inputs, kp_arena *arena, char *const *operands, size_t count,
                    const char *extension) {
  *inputs = (kp_inputs){0};
  for (size_t i = 0; i < count; i++) {
    struct stat status;
    bool is_folder = !stat(operands[i], &status) && S_ISDIR(status.st_mode);
    if (!(is_folder ? add_folder(inputs, arena, operands[i], extension)
                    : add(inputs, arena, (kp_input){operands[i], false}))) {
      return false;
    }
  }
  return true;
}
