// The time and memory of whole processes.
#pragma once

#include <stdio.h>

// Where the figures go. Tools may print to stdout.
extern FILE *results;

typedef struct {
  double ms, peak_rss_mib;
} cost;

// Changes to a new folder, which is removed at exit.
void enter_scratch_folder(void);

// Runs `body` in a child whose output is thrown away. A failure ends the benchmark.
cost cost_of(void (*body)(const void *context), const void *context);
cost best_cost_of_command(const char *const *argv, int runs);
