#include "plugin/probes/mpi/hooks.h"

#include "plugin/options/options.h"
#include "plugin/probes/mpi/dlsym_hook.h"
#include "plugin/sys/imports.h"
#include "plugin/sys/own_stack.h"
#include "plugin/sys/process.h"
#include "plugin/sys/sync.h"

#include <errno.h>
#include <unistd.h>

enum {
  MOST_TRIES = 4,
  PATIENCE_MS = 20,
};

kp_mpi_binding kp_mpi_bindings[KP_MPI_WRAPPERS];
const kp_mpi *kp_mpi_spoken;

static const kp_function *wrappers;

// Set by the holder of the lock.
static kp_lock lock;
static kp_mpi mpi;
static size_t binding_count, wrapped_slots;
static bool sees_mpi, is_static, has_failed;
static bool has_start; // In a slot: the program's other calls then go through slots too.

static bool wants(const char *name) {
  bool has_large_counts;
  return *name == 'd' ? strcmp(name, "dlsym") == 0
                      : sees_mpi && kp_mpi_function_named(name, &has_large_counts);
}

static void update_keeping_errno(void) {
  int saved_errno = errno;
  kp_mpi_hooks_update();
  errno = saved_errno;
}

static kp_function replace(const char *name, kp_function target) {
  kp_mpi_binding wanted = {target, NULL, false};
  wanted.function = kp_mpi_function_named(name, &wanted.has_large_counts);
  if (!wanted.function) {
    return kp_dlsym_hook_for(target, update_keeping_errno);
  }
  size_t found = binding_count;
  for (size_t i = 0; i < binding_count; i++) {
    if (wrappers[i] == target) {
      return target;
    }
    const kp_mpi_binding *known = &kp_mpi_bindings[i];
    found = known->target == target && known->function == wanted.function ? i : found;
  }
  if (found == KP_MPI_WRAPPERS) {
    return NULL;
  }
  if (found == binding_count) {
    kp_mpi_bindings[binding_count++] = wanted;
  }
  KP_POKE(has_start, has_start || wanted.function->role == KP_MPI_UNTIMED);
  KP_BUMP(wrapped_slots, 1);
  return wrappers[found];
}

static kp_import_scan scan = {.wants = wants, .replace = replace};

static void look_for_mpi(void) {
  bool is_spoken = !kp_mpi_find(&mpi) && mpi.type_size;
  if (mpi.initialized) {
    scan.spared = (kp_function)mpi.initialized;
    scan.done.count = 0;
    KP_POKE(is_static, kp_imports_is_in_program(scan.spared));
    KP_POKE(kp_mpi_spoken, is_spoken ? &mpi : NULL);
    KP_POKE(sees_mpi, true);
  }
}

typedef struct {
  kp_objects objects;
  bool is_done;
} attempt;

static void attach(void *given) {
  attempt *a = given;
  if (!sees_mpi) {
    look_for_mpi();
  }
  // Without a sign of MPI, nothing of the program's is touched.
  a->is_done =
      is_static || (!sees_mpi && kp_process.rank < 0) || kp_imports_rewrite(&scan, a->objects);
  KP_POKE(has_failed, sees_mpi && scan.has_failed);
}

bool kp_mpi_hooks_update(void) {
  if (!KP_PEEK(wrappers) || !kp_options.mpi_calls || getpid() != kp_process.pid) {
    return false;
  }
  size_t slots_before = KP_PEEK(wrapped_slots);
  attempt a = {.is_done = false};
  // The holder may be waiting for the loader's lock, which this thread may have.
  for (int tries = 0; tries < MOST_TRIES && !a.is_done && !kp_lock_is_mine(&lock) &&
                      kp_imports_have_changed(&scan.done, &a.objects) &&
                      kp_lock_acquire_within(&lock, PATIENCE_MS);
       tries++) {
    kp_own_stack_run(attach, &a);
    kp_lock_release(&lock);
  }
  return KP_PEEK(wrapped_slots) > slots_before;
}

void kp_mpi_hooks_init(const kp_function *all_wrappers) {
  KP_POKE(wrappers, all_wrappers);
  if (!kp_options_are_awaited("mpi-calls=") && !kp_options_are_awaited("mpi_calls=")) {
    kp_mpi_hooks_update();
  }
}

bool kp_mpi_hooks_see_mpi(void) {
  return KP_PEEK(sees_mpi);
}

const char *kp_mpi_hooks_obstacle(bool calls_came) {
  if (!kp_imports_can_be_rewritten) {
    return "kp can time it only on x86-64 and aarch64";
  }
  if (!KP_PEEK(sees_mpi) || KP_PEEK(is_static)) {
    return "the program has no MPI, or links it statically";
  }
  if (KP_PEEK(has_failed)) {
    return "kp could not rewrite a slot through which the program calls MPI";
  }
  return calls_came || KP_PEEK(has_start)
             ? NULL
             : "the program does not call MPI through its import slots";
}
