#include "cli/run/head.h"

#include "cli/io/message.h"
#include "cli/read/load.h"
#include "common/text/summary.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
  HEAD_BYTES = 64 << 10
};

static bool belongs_to_head(const char *paragraph) {
  return kp_starts_with(paragraph, "Findings") || kp_starts_with(paragraph, "Kernels") ||
         kp_starts_with(paragraph, "No kernel");
}

static void print_head_of(const char *summary) {
  const char *end = strstr(summary, "\n\n");
  while (end && belongs_to_head(end + 2)) {
    end = strstr(end + 2, "\n\n");
  }
  end = end ? end : strrchr(summary, '\n');
  if (end) {
    (void)fprintf(stderr, "\n%.*s\n", (int)(end - summary), summary);
  }
}

static void print_from_file(const char *path) {
  char summary[HEAD_BYTES];
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t bytes = descriptor < 0 ? -1 : read(descriptor, summary, sizeof summary - 1);
  if (descriptor >= 0) {
    close(descriptor);
  }
  if (bytes < 0) {
    kp_say("%s cannot be read from here, so its head is not shown", path);
    return;
  }
  summary[bytes] = '\0';
  print_head_of(summary);
}

// NULL without memory.
static char **profiles_beside(kp_run_notes *notes) {
  kp_arena *arena = &notes->memory.arena;
  char **paths = kp_arena_alloc(arena, kp_list_count(&notes->summaries) * sizeof *paths);
  size_t count = 0;
  KP_EACH (const kp_name, summary, notes->summaries.rows) {
    size_t bytes = strlen(summary->text) + sizeof ".json";
    char *path = kp_arena_alloc(arena, bytes);
    if (!paths || !path) {
      return NULL;
    }
    size_t stem = strlen(summary->text) - (kp_ends_with(summary->text, ".txt") ? 4 : 0);
    (void)snprintf(path, bytes, "%.*s.json", (int)stem, summary->text);
    paths[count++] = path;
  }
  return paths;
}

// More summaries than ranks means that a script ran several jobs.
static bool are_one_job(char **profiles, size_t count) {
  kp_loaded first;
  bool one_job = kp_load(&first, profiles, 1, (kp_load_options){0}) && !first.profile.run.merged &&
                 !(first.profile.run.world_size < (double)count);
  kp_unload(&first);
  return one_job;
}

static bool print_merged(char **profiles, size_t count) {
  kp_loaded job;
  bool merged = kp_load(&job, profiles, count, (kp_load_options){.join_devices = true});
  if (merged) {
    KP_LOCAL_OUT(summary, HEAD_BYTES);
    kp_summary_write(&summary, &job.profile);
    print_head_of(kp_out_string(&summary));
  }
  kp_unload(&job);
  return merged;
}

void kp_head_print(kp_run_notes *notes) {
  size_t count = kp_list_count(&notes->summaries);
  char **profiles = count > 1 ? profiles_beside(notes) : NULL;
  if (profiles && are_one_job(profiles, count) && print_merged(profiles, count)) {
    return;
  }
  const char *last = notes->last;
  if (count && access(last, F_OK)) {
    last = ((const kp_name *)notes->summaries.rows.last)->text;
  }
  if (count > 1) {
    kp_say("%zu summaries were written. The last is %s:", count, last);
  }
  print_from_file(last);
}
