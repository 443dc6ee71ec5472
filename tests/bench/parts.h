// The parts of the benchmark. docs/performance.md has the method and the figures.
#pragma once

#include <stddef.h>

enum {
  MOST_TOOLS = 10
};

typedef struct {
  const char *tools[MOST_TOOLS]; // Absolute paths: the floor, kp, and any others.
  size_t tool_count;
  const char *recording; // May be NULL.
} contest;

void bench_pairs(const contest *c);
void bench_outputs(const contest *c);
void bench_saving(const contest *c);
void bench_threads(const contest *c);
void bench_launch(const contest *c);
void bench_accuracy(const contest *c);
void bench_scale(const contest *c);
void bench_commands(const contest *c);
void bench_mpi(const contest *c);
void bench_explain(const contest *c);
void bench_ranks(const contest *c);
