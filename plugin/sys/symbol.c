#include "plugin/sys/symbol.h"

#include <dlfcn.h>
#include <string.h>

kp_function kp_symbol_in(void *handle, const char *name) {
  void *address = dlsym(handle, name);
  if (!address) {
    dlerror(); // Or the program would find this failure in place of its own.
  }
  kp_function function;
  memcpy(&function, &address, sizeof function);
  return function;
}

kp_function kp_symbol_find(const char *name, const char *library) {
  kp_function function = kp_symbol_in(RTLD_DEFAULT, name);
  if (function) {
    return function;
  }
  void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  dlerror();
  return handle ? kp_symbol_in(handle, name) : NULL;
}
