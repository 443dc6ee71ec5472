// A recorded run. docs/development.md describes the file.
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
