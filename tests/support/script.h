// Turns any bytes into a sequence of callbacks, for the random test and the fuzzer.
#pragma once

#include "tests/support/tool.h"

typedef struct {
  const kokkos_tool *tool;
  void (*pass_time)(uint64_t ns);
  bool tidy; // Every call ends in its turn, and nothing stray is sent.

  // What was sent.
  uint64_t kernels, regions, copies, fences;

  struct {
    unsigned kind;
    uint64_t id;
  } open[64];
  size_t open_count;
  uint32_t sections[4];
} script;

// May be called again with more bytes, on any thread, but on one at a time.
void script_play(script *s, const uint8_t *bytes, size_t count);
// Ends all that is open, innermost first.
void script_close(script *s);
