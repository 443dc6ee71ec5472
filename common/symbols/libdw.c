#include "common/symbols/libdw.h"

#include <dlfcn.h>

#define AS_IMPORT(result, name, parameters) {#name, &kp_dw.name},

struct kp_libdw kp_dw;

bool kp_debug_info_load(void) {
  static const struct {
    const char *name;
    void *member;
  } imports[] = {KP_LIBDW_FUNCTIONS(AS_IMPORT)};
  static bool has_tried;
  static bool is_complete;
  if (has_tried) {
    return is_complete;
  }
  void *library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
  is_complete = library;
  for (size_t i = 0; is_complete && i < KP_COUNT(imports); i++) {
    void *address = dlsym(library, imports[i].name);
    memcpy(imports[i].member, &address, sizeof address);
    is_complete = address;
  }
  dlerror();
  has_tried = true;
  return is_complete;
}
