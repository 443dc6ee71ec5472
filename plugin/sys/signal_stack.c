#include "plugin/sys/signal_stack.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>

enum {
  // Large, because the program's own handlers run on it too. It is address space only until they
  // do, and so does not count against the cap.
  STACK_BYTES = 2 << 20,
  GUARD_BYTES = 64 << 10,
};

static void *map_stack(void) {
  char *memory = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) {
    return NULL;
  }
  mprotect(memory, GUARD_BYTES, PROT_NONE);
  return memory + GUARD_BYTES;
}

void kp_signal_stack_install(void **memory) {
  int saved_errno = errno;
  stack_t present;
  if (!sigaltstack(NULL, &present) && (present.ss_flags & SS_DISABLE)) {
    if (!*memory) {
      *memory = map_stack();
    }
    if (*memory) {
      sigaltstack(&(stack_t){.ss_sp = *memory, .ss_size = STACK_BYTES}, NULL);
    }
  }
  errno = saved_errno;
}

void kp_signal_stack_remove(void *memory) {
  stack_t present;
  if (memory && !sigaltstack(NULL, &present) && present.ss_sp == memory && !present.ss_flags) {
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  }
}
