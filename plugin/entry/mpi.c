// What the program calls in place of MPI's functions.
#include "plugin/core/leaf.h"
#include "plugin/entry/entry.h"
#include "plugin/options/options.h"
#include "plugin/output/report.h"
#include "plugin/probes/mpi/bytes.h"

#include <unwind.h>

#define PARAMETERS                                                                                 \
  kp_word a, kp_word b, kp_word c, kp_word d, kp_word e, kp_word f, kp_word g, kp_word h,          \
      kp_word i, kp_word j, kp_word k, kp_word l, kp_word m

// A function with fewer ignores the rest.
KP_INLINE kp_word pass_on(const kp_mpi_binding *binding, const kp_word *a) {
  return ((kp_word(*)(PARAMETERS))binding->target)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7],
                                                   a[8], a[9], a[10], a[11], a[12]);
}

// The unwinder calls this as an error handler's exception passes through a timed call. A cleanup
// attribute would do the same, but needs libgcc_s.
__attribute__((used)) _Unwind_Reason_Code kp_mpi_personality(int version, _Unwind_Action actions);
_Unwind_Reason_Code kp_mpi_personality(int version, _Unwind_Action actions) {
  (void)version;
  kp_recorder *recorder = actions & _UA_CLEANUP_PHASE ? kp_this_recorder() : NULL;
  if (recorder && kp_leaf_is_alive(recorder)) {
    kp_leaf_end(recorder, (const kp_leaf *)recorder->leaf.canary, kp_clock_ticks(), 0);
  }
  return _URC_CONTINUE_UNWIND;
}

static __attribute__((noinline)) kp_word finish_leaf(kp_recorder *recorder, const kp_leaf *leaf,
                                                     const kp_mpi_binding *binding,
                                                     const kp_word *arguments) {
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
  __asm__(".cfi_personality 0x1b, kp_mpi_personality"); // As a 32-bit offset from here.
#endif
  kp_word result = pass_on(binding, arguments);
  uint64_t now = kp_clock_ticks();
  kp_leaf_end(recorder, leaf, now,
              (int)result == KP_MPI_SUCCESS ? kp_mpi_message_bytes(binding, arguments) : 0);
  return result;
}

static __attribute__((noinline)) kp_word call(const kp_mpi_binding *binding,
                                              const kp_word *arguments) {
  const kp_mpi_function *function = binding->function;
  kp_recorder *recorder = kp_this_recorder();
  if (KP_UNLIKELY(function->role == KP_MPI_ABORTS) && kp_options.mpi_calls) {
    kp_report_mpi_abort((int)arguments[1]);
  }
  kp_leaf leaf;
  uint64_t key = kp_node_key(KP_MPI, (uint32_t)(function - kp_mpi_functions));
  if (KP_UNLIKELY(!recorder || !kp_options.mpi_calls ||
                  !kp_leaf_begin(recorder, &leaf, key,
                                 function->role <= KP_MPI_POLLS ? function->name : NULL,
                                 function->role == KP_MPI_POLLS))) {
    return pass_on(binding, arguments);
  }
  return finish_leaf(recorder, &leaf, binding, arguments);
}

// A slot passes nothing that says which it is, so each binding has a function of its own. Their
// numbers are in octal.
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n)                                                                           \
  EIGHT(X, n##0)                                                                                   \
  EIGHT(X, n##1)                                                                                   \
  EIGHT(X, n##2) EIGHT(X, n##3) EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define ALL(X)                                                                                     \
  SIXTY_FOUR(X, 00)                                                                                \
  SIXTY_FOUR(X, 01)                                                                                \
  SIXTY_FOUR(X, 02)                                                                                \
  SIXTY_FOUR(X, 03) SIXTY_FOUR(X, 04) SIXTY_FOUR(X, 05) SIXTY_FOUR(X, 06) SIXTY_FOUR(X, 07)

#define DEFINE(n)                                                                                  \
  static kp_word mpi_wrapper_##n(PARAMETERS) {                                                     \
    return call(&kp_mpi_bindings[n],                                                               \
                (kp_word[KP_MPI_MOST_ARGUMENTS]){a, b, c, d, e, f, g, h, i, j, k, l, m});          \
  }
#define LIST(n) (kp_function) mpi_wrapper_##n,

ALL(DEFINE)

const kp_function kp_mpi_wrappers[KP_MPI_WRAPPERS] = {ALL(LIST)};
