// Runs the main of a module that it loads with RTLD_LOCAL, as Python loads mpi4py.
// Usage: load_privately MODULE ARGUMENTS...
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  void *module = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  void *address = module ? dlsym(module, "main") : NULL;
  if (!address || dlsym(RTLD_DEFAULT, "PMPI_Send")) {
    (void)fputs("cannot load the module privately\n", stderr);
    return 2;
  }
  int (*module_main)(int, char **);
  memcpy(&module_main, &address, sizeof address);
  return module_main(argc - 1, argv + 1);
}
