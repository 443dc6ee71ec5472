// Starts the tool, and only then loads a module and its MPI, as Python loads mpi4py.
// Usage: load_later MODULE
#include "tests/mpi/caller.h"

#include <dlfcn.h>
#include <string.h>

int main(int argc, char **argv) {
  caller_start();
  caller_refine(0);
  void *module = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  void *address = module ? dlsym(module, "main") : NULL;
  int (*module_main)(int, char **);
  memcpy(&module_main, &address, sizeof address);
  return address ? module_main(argc - 1, argv + 1) : 2;
}
