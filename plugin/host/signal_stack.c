#include "plugin/host/signal_stack.h"

#include <errno.h>
#include <signal.h>

// The program's own handlers run on it too. Pages that are never touched cost nothing.
enum {
  STACK_BYTES = 128 << 10
};

void kp_signal_stack_install(void **memory, kp_arena *arena) {
  int saved_errno = errno;
  stack_t present;
  if (!sigaltstack(NULL, &present) && (present.ss_flags & SS_DISABLE)) {
    if (!*memory) {
      *memory = kp_arena_alloc_aligned(arena, STACK_BYTES, 64);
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
