// A recorded run. Its file has one event on each line, with tabs between the fields:
// "begin KIND SLOT NAME", "end KIND SLOT", "allocate SPACE LABEL ADDRESS BYTES", "deallocate ...",
// "copy TO_SPACE LABEL FROM_SPACE LABEL BYTES" and "copied". SLOT pairs an end with its begin.
#pragma once

#include "tests/support/tool.h"

typedef struct recorded_event recorded_event;

typedef struct {
  recorded_event *events;
  size_t count;
  size_t kernels;
} recording;

// Says why on stderr if it fails. It is never freed.
bool recording_read(recording *r, const char *path, bool kernels_only);
void recording_play(const recording *r, const kokkos_tool *tool);
