// A signal does not say whether it was sent to kp alone or, as launchers and batch systems send
// theirs, to every process of the group or job. An idle process beside the program shows which.
#pragma once

#include <stdint.h>
#include <sys/types.h>

typedef struct {
  pid_t pid; // 0 if it could not be started. Then it has seen nothing.
  int lifeline;
} kp_witness;

// It blocks the signals that the caller is blocking, so they stay pending in it.
kp_witness kp_witness_start(void);
// The signals that it has been sent: bit 0 is signal 1.
uint64_t kp_witness_testimony(kp_witness witness);
void kp_witness_dismiss(kp_witness witness);
