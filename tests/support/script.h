// Turns any bytes into a sequence of callbacks, for the random test and the fuzzer.
#pragma once

#include "tests/support/tool.h"

typedef struct {
  uint64_t bytes;
  unsigned announcements; // 0 if it is not live.
} script_block;

typedef struct {
  const kokkos_tool *tool;
  void (*pass_time)(uint64_t ns);
  bool tidy; // Every call ends in its turn, and nothing stray is sent.

  // What was sent.
  uint64_t kernels, regions, copies, fences;
  uint64_t allocated_bytes, freed_bytes;
  uint64_t passed_ns, busy_ns; // Busy: inside a call that a profile shows.

  struct {
    unsigned kind;
    uint64_t id;
    bool is_shown;
  } open[64];
  size_t open_count;
  uint32_t sections[4];
  script_block blocks[4][16]; // By space and address.
} script;

// May be called again with more bytes, on any thread, but on one at a time.
void script_play(script *s, const uint8_t *bytes, size_t count);
// Ends all that is open, innermost first.
void script_close(script *s);
