#include "tests/mpi/caller.h"

#include "tests/support/tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static kokkos_tool tool;

void caller_start(void) {
  if (!tool_load(&tool, KP_LIBRARY)) {
    exit(2);
  }
  tool_start(&tool, NULL);
}

void caller_finalize(void) {
  tool.finalize();
}

void caller_push(const char *region) {
  tool.push(region);
}

void caller_pop(void) {
  tool.pop();
}

void caller_refine(int ms) {
  tool.push("refine");
  usleep((useconds_t)ms * 1000);
  tool.pop();
}

void caller_note_barrier(int rank, double seconds) {
  char path[32];
  (void)snprintf(path, sizeof path, "own-r%d.json", rank);
  FILE *file = fopen(path, "we");
  if (!file || fprintf(file, "{\"barrier_ns\":%.0f}", seconds * 1e9) < 0 || fclose(file)) {
    exit(2);
  }
}
