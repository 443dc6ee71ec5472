#include "cli/run/notes.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define VARIABLE "KPRUN_NOTES"
#define LARGEST_NOTES_BYTES ((size_t)1 << 30)

static bool create_in(const char *folder, char *path) {
  char absolute[PATH_MAX]; // The program may change its folder.
  if (!folder || !realpath(folder, absolute) ||
      snprintf(path, PATH_MAX, "%s/.kp-run-XXXXXX", absolute) >= PATH_MAX) {
    return false;
  }
  int descriptor = mkostemp(path, O_CLOEXEC);
  return descriptor >= 0 && !close(descriptor);
}

void kp_run_notes_open(kp_run_notes *notes, bool for_other_hosts) {
  *notes = (kp_run_notes){.loads = 0};
  kp_scratch_init(&notes->memory);
  const char *folders[] = {for_other_hosts ? "." : NULL, getenv("TMPDIR"), "/tmp", "."};
  for (size_t i = 0; i < KP_COUNT(folders); i++) {
    if (create_in(folders[i], notes->path)) {
      setenv(VARIABLE, notes->path, 1);
      return;
    }
  }
  notes->path[0] = '\0';
  unsetenv(VARIABLE);
}

// A rank removes its files once the job's are written.
static bool is_gone(const void *summary, const void *unused) {
  (void)unused;
  return access(((const kp_name *)summary)->text, F_OK);
}

void kp_run_notes_collect(kp_run_notes *notes) {
  kp_contents contents = {0};
  int error = kp_contents_read(&contents, notes->path, LARGEST_NOTES_BYTES);
  unlink(notes->path);
  if (error) {
    notes->path[0] = '\0';
  }
  for (size_t at = 0; at < contents.bytes && memchr(contents.data + at, 0, contents.bytes - at);) {
    const char *note = contents.data + at;
    if (*note) {
      notes->last = kp_names_copy(&notes->summaries, &notes->memory.arena, note)->text;
    } else {
      notes->loads++;
    }
    at += strlen(note) + 1;
  }
  free(contents.data);
  kp_list_remove(&notes->summaries, is_gone, NULL);
}

void kp_run_notes_release(kp_run_notes *notes) {
  kp_scratch_release(&notes->memory);
}
