// Who this process is, read once at start-up.
#pragma once

#include "common/model/profile.h"

#include <limits.h>

typedef struct {
  char program[NAME_MAX + 1];
  char command[4096];
  char host[256];
  char job[128];         // The batch system's, or else the launch. Empty if there is neither.
  char launch[128];      // What the ranks of this one run have in common. Empty if it is not known.
  char folder[PATH_MAX]; // The working directory; empty if it is gone.
  char home[PATH_MAX];   // Empty without $HOME.
  char start_time[32];
  int pid;
  int rank;       // -1 without a launcher.
  int world_size; // -1 if the launcher does not say.
} kp_process_facts;

extern kp_process_facts kp_process;

void kp_process_init(void);

static inline bool kp_process_has_peers(void) {
  return kp_process.rank > 0 || (kp_process.rank == 0 && kp_process.world_size != 1);
}

static inline unsigned kp_process_rank(void) {
  return (unsigned)KP_MAX(kp_process.rank, 0);
}

// Call once the program is known to use OpenMP: asking any earlier would start its runtime.
void kp_process_note_openmp(void);

// Whether the calling thread is in a parallel region.
bool kp_process_in_openmp_team(void);

void kp_process_collect(kp_run *run);
