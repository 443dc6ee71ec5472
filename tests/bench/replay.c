// Plays a recorded run to a tool.
// Usage: kp_replay TOOL.so RECORDING.tsv
#include "tests/bench/recording.h"

#include <stdio.h>

int main(int argc, char **argv) {
  static kokkos_tool tool;
  static recording run;
  if (argc != 3) {
    (void)fputs("usage: kp_replay TOOL.so RECORDING.tsv\n", stderr);
    return 2;
  }
  if (!recording_read(&run, argv[2], false) || !tool_load(&tool, argv[1])) {
    return 2;
  }
  tool_start(&tool, NULL);
  recording_play(&run, &tool);
  if (tool.finalize) {
    tool.finalize();
  }
  return 0;
}
