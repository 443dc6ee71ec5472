#include "tests/bench/recording.h"

#include "common/base/compiler.h"

#include <stdio.h>
#include <stdlib.h>

enum {
  MOST_FIELDS = 6,
  MOST_SLOTS = 64,
  MOST_LABEL_BYTES = 64 << 10,
};

typedef enum {
  BEGIN,
  END,
  ALLOCATE,
  DEALLOCATE,
  COPY,
  COPIED,
  NOTHING,
  NONSENSE,
} action;

static const char *const kinds[] = {"for", "reduce", "scan", "fence"};

struct recorded_event {
  action what;
  size_t kind, slot, label_bytes; // Of a begin or an end.
  char *fields[MOST_FIELDS];
};

static action action_of(recorded_event *event, size_t count) {
  static const struct {
    const char *word;
    size_t fields;
  } forms[] = {{"begin", 4},      {"end", 3},  {"allocate", 5},
               {"deallocate", 5}, {"copy", 6}, {"copied", 1}};
  const char *word = event->fields[0];
  action what = BEGIN;
  while (what < NOTHING && (strcmp(word, forms[what].word) != 0 || count != forms[what].fields)) {
    what++;
  }
  if (what > END) {
    return what < NOTHING || !*word || !strcmp(word, "init") || !strcmp(word, "finalize")
               ? what
               : NONSENSE;
  }
  while (event->kind < KP_COUNT(kinds) && strcmp(event->fields[1], kinds[event->kind]) != 0) {
    event->kind++;
  }
  event->slot = strtoul(event->fields[2], NULL, 10);
  event->label_bytes = what == BEGIN ? strlen(event->fields[3]) + 1 : 0;
  return event->kind < KP_COUNT(kinds) && event->slot < MOST_SLOTS &&
                 event->label_bytes <= MOST_LABEL_BYTES
             ? what
             : NONSENSE;
}

// The event keeps the line.
static bool add_line(recording *r, char *line, bool kernels_only) {
  recorded_event event = {.fields = {line}};
  line[strcspn(line, "\r\n")] = '\0';
  size_t count = 0;
  for (char *rest = line; rest && count < MOST_FIELDS;) {
    event.fields[count++] = strsep(&rest, "\t");
  }
  event.what = action_of(&event, count);
  bool is_kernel = event.what <= END && strcmp(kinds[event.kind], "fence") != 0;
  if (event.what >= NOTHING || (kernels_only && !is_kernel)) {
    free(line);
    return event.what != NONSENSE;
  }
  recorded_event *larger =
      r->count % 1024 ? r->events : realloc(r->events, (r->count + 1024) * sizeof event);
  if (!larger) {
    abort();
  }
  r->events = larger;
  r->events[r->count++] = event;
  r->kernels += is_kernel && event.what == BEGIN;
  return true;
}

bool recording_read(recording *r, const char *path, bool kernels_only) {
  *r = (recording){0};
  FILE *file = fopen(path, "re");
  if (!file) {
    perror(path);
    return false;
  }
  bool understood = true;
  for (size_t number = 1; understood; number++) {
    char *line = NULL;
    if (getline(&line, &(size_t){0}, file) <= 0) {
      free(line);
      break;
    }
    understood = add_line(r, line, kernels_only);
    if (!understood) {
      (void)fprintf(stderr, "%s:%zu: not an event of a recording\n", path, number);
    }
  }
  (void)fclose(file);
  return understood;
}

static void play_memory(const recorded_event *event, const kokkos_tool *tool) {
  char *const *fields = event->fields;
  memory_callback *callback = event->what == ALLOCATE ? tool->allocate : tool->deallocate;
  if (event->what <= DEALLOCATE && callback) {
    callback(space_named(fields[1]), fields[2], fake_address(strtoull(fields[3], NULL, 16)),
             strtoull(fields[4], NULL, 10));
  } else if (event->what == COPY && tool->begin_copy) {
    tool->begin_copy(space_named(fields[1]), fields[2], NULL, space_named(fields[3]), fields[4],
                     NULL, strtoull(fields[5], NULL, 10));
  } else if (event->what == COPIED && tool->end_copy) {
    tool->end_copy();
  }
}

void recording_play(const recording *r, const kokkos_tool *tool) {
  static _Alignas(16) char label[MOST_LABEL_BYTES];
  static uint64_t ids[MOST_SLOTS];
  begin_callback *begins[] = {tool->begin_for, tool->begin_reduce, tool->begin_scan,
                              tool->begin_fence};
  end_callback *ends[] = {tool->end_for, tool->end_reduce, tool->end_scan, tool->end_fence};
  for (const recorded_event *event = r->events; event < r->events + r->count; event++) {
    if (event->what == BEGIN && begins[event->kind]) {
      begins[event->kind](memcpy(label, event->fields[3], event->label_bytes), OPENMP,
                          &ids[event->slot]);
    } else if (event->what == END && ends[event->kind]) {
      ends[event->kind](ids[event->slot]);
    } else if (event->what > END) {
      play_memory(event, tool);
    }
  }
}
