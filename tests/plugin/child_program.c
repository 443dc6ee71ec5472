// Usage: child_program KERNEL [COMMAND]. A profiled program that another starts. It runs the
// kernel, then the command.
#include "tests/support/tool.h"

#include <stdlib.h>

int main(int argc, char **argv) {
  kokkos_tool tool = {0};
  if (argc < 2 || !tool_load(&tool, KP_LIBRARY)) {
    return 1;
  }
  tool_start(&tool, NULL);
  uint64_t id;
  tool.begin_for(argv[1], SERIAL, &id);
  tool.end_for(id);
  int status = argc > 2 ? system(argv[2]) : 0; // NOLINT(cert-env33-c): that is the point.
  tool.finalize();
  return status != 0;
}
