// Plays a recorded run to a tool. docs/development.md describes the recording.
// Usage: kp_replay TOOL.so RECORDING.tsv
#include "common/base/compiler.h"
#include "tests/support/tool.h"

#include <stdio.h>
#include <stdlib.h>

enum {
  MOST_FIELDS = 6,
  MOST_SLOTS = 64,
};

static kokkos_tool tool;
static uint64_t ids[MOST_SLOTS];

static bool play_kernel(char **fields, bool is_begin) {
  const struct {
    const char *name;
    begin_callback *begin;
    end_callback *end;
  } kinds[] = {{"for", tool.begin_for, tool.end_for},
               {"reduce", tool.begin_reduce, tool.end_reduce},
               {"scan", tool.begin_scan, tool.end_scan},
               {"fence", tool.begin_fence, tool.end_fence}};
  unsigned long slot = strtoul(fields[2], NULL, 10);
  for (size_t i = 0; i < KP_COUNT(kinds) && slot < MOST_SLOTS; i++) {
    if (strcmp(fields[1], kinds[i].name) != 0) {
      continue;
    }
    if (is_begin && kinds[i].begin) {
      kinds[i].begin(fields[3], OPENMP, &ids[slot]);
    } else if (!is_begin && kinds[i].end) {
      kinds[i].end(ids[slot]);
    }
    return true;
  }
  return false;
}

static void play_memory(memory_callback *callback, char **fields) {
  if (callback) {
    callback(space_named(fields[1]), fields[2], fake_address(strtoull(fields[3], NULL, 16)),
             strtoull(fields[4], NULL, 10));
  }
}

static bool play(char **fields, size_t count) {
  const char *event = fields[0];
  if ((count == 4 && !strcmp(event, "begin")) || (count == 3 && !strcmp(event, "end"))) {
    return play_kernel(fields, count == 4);
  }
  if (count == 5 && (!strcmp(event, "allocate") || !strcmp(event, "deallocate"))) {
    play_memory(*event == 'a' ? tool.allocate : tool.deallocate, fields);
  } else if (count == 6 && !strcmp(event, "copy")) {
    if (tool.begin_copy) {
      tool.begin_copy(space_named(fields[1]), fields[2], NULL, space_named(fields[3]), fields[4],
                      NULL, strtoull(fields[5], NULL, 10));
    }
  } else if (!strcmp(event, "copied")) {
    if (tool.end_copy) {
      tool.end_copy();
    }
  } else {
    return !*event || !strcmp(event, "init") || !strcmp(event, "finalize");
  }
  return true;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    (void)fputs("usage: kp_replay TOOL.so RECORDING.tsv\n", stderr);
    return 2;
  }
  if (!tool_load(&tool, argv[1])) {
    return 2;
  }
  FILE *recording = fopen(argv[2], "re");
  if (!recording) {
    perror(argv[2]);
    return 2;
  }
  tool_start(&tool, NULL);
  char *line = NULL;
  size_t capacity = 0;
  bool understood = true;
  for (size_t number = 1; understood && getline(&line, &capacity, recording) > 0; number++) {
    line[strcspn(line, "\r\n")] = '\0';
    char *fields[MOST_FIELDS] = {line};
    size_t count = 0;
    for (char *rest = line; rest && count < MOST_FIELDS;) {
      fields[count++] = strsep(&rest, "\t");
    }
    understood = play(fields, count);
    if (!understood) {
      (void)fprintf(stderr, "%s:%zu: not an event of a recording\n", argv[2], number);
    }
  }
  free(line);
  (void)fclose(recording);
  if (tool.finalize) {
    tool.finalize();
  }
  return understood ? 0 : 2;
}
