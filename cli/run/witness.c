#include "cli/run/witness.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Not a fork of kp: `killall kp` would reach that too, and the program would never hear of it.
// cat ends when the lifeline closes, however kp ends.
kp_witness kp_witness_start(void) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) {
    return (kp_witness){0, -1};
  }
  kp_witness witness = {0, ends[1]};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO) ||
      posix_spawnp(&witness.pid, "cat", &actions, NULL, (char *[]){"cat", NULL},
                   (char *[]){NULL})) {
    witness.pid = 0;
  }
  posix_spawn_file_actions_destroy(&actions);
  close(ends[0]);
  return witness;
}

uint64_t kp_witness_testimony(kp_witness witness) {
  static const char key[] = "ShdPnd:";
  char line[256];
  (void)snprintf(line, sizeof line, "/proc/%d/status", witness.pid);
  FILE *status = fopen(line, "re");
  if (!status) {
    return 0;
  }
  uint64_t bits = 0;
  while (fgets(line, sizeof line, status)) {
    if (strncmp(line, key, strlen(key)) == 0) {
      bits = strtoull(line + strlen(key), NULL, 16);
    }
  }
  (void)fclose(status);
  return bits;
}

void kp_witness_dismiss(kp_witness witness) {
  if (witness.pid) {
    kill(witness.pid, SIGKILL);
    waitpid(witness.pid, NULL, 0);
  }
  close(witness.lifeline);
}
