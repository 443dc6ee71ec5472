#include "plugin/probes/mpi/dlsym_hook.h"

#include <stdbool.h>
#include <stddef.h>

typedef void *lookup(void *handle, const char *name);

static lookup *volatile next;
static void (*volatile announce)(void);

static void *hook(void *handle, const char *name) {
  announce();
  return next(handle, name);
}

static void do_nothing(void) {}

static void *own_frame(void *handle, const char *name) {
  (void)handle, (void)name;
  return __builtin_frame_address(0);
}

// dlsym's answer depends on its caller too, so the hook must leave by a jump, as it does when it is
// compiled with optimisation.
static bool hook_leaves_no_frame(void) {
  lookup *volatile hooked = hook;
  announce = do_nothing;
  next = own_frame;
  return hooked(NULL, NULL) == next(NULL, NULL);
}

kp_function kp_dlsym_hook_for(kp_function dlsym, void (*before)(void)) {
  static bool was_tried;
  static bool works;
  if (!was_tried) {
    was_tried = true;
    works = hook_leaves_no_frame();
    next = (lookup *)dlsym;
    announce = before;
  }
  return works && dlsym == (kp_function)next ? (kp_function)hook : dlsym;
}
