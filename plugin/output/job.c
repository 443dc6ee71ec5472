#include "plugin/output/job.h"

#include "common/reduce/reduction.h"
#include "plugin/core/probe.h"
#include "plugin/options/options.h"
#include "plugin/output/report.h"
#include "plugin/sys/mpi_library.h"
#include "plugin/sys/own_stack.h"
#include "plugin/sys/process.h"
#include "plugin/sys/sync.h"
#include "plugin/sys/warnings.h"

#include <unistd.h>

#define OWN_PROFILES "KP_MPI=on, but each rank writes its own profile: "

static kp_mpi mpi;
static const char *why_unusable = "the program has no MPI library loaded"; // NULL once it is found.
static bool has_answered, is_one_world;
static void (*at_mpi_finalize)(void); // Set once the hook is attached.
static bool hook_was_called;
static const char *obstacle;

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's.
static int copy_nothing(kp_mpi_handle comm, int key, void *extra, void *from, void *to, int *keep) {
  (void)comm, (void)key, (void)extra, (void)from, (void)to;
  *keep = 0;
  return KP_MPI_SUCCESS;
}

static void run_hook(void *unused) {
  (void)unused;
  at_mpi_finalize();
}

static int call_hook(kp_mpi_handle comm, int key, void *value, void *extra) {
  (void)comm, (void)key, (void)value, (void)extra;
  if (kp_job_is_waiting()) {
    KP_POKE(hook_was_called, true);
    kp_own_stack_run(run_hook, NULL);
  }
  return KP_MPI_SUCCESS;
}

void kp_job_find_mpi(void) {
  if (why_unusable) {
    KP_POKE(why_unusable, kp_mpi_find(&mpi));
  }
}

static const char *why_not_running(void) {
  int started = 0;
  int ended = 0;
  if (KP_PEEK(why_unusable)) {
    return KP_PEEK(why_unusable);
  }
  if (mpi.initialized(&started) || !started) {
    return "MPI was never initialised while Kokkos was";
  }
  return mpi.finalized(&ended) || ended ? "MPI started after Kokkos and ended before it" : NULL;
}

void kp_job_ask_rank(void) {
  int rank;
  int size;
  if (KP_PEEK(has_answered) || why_not_running() || mpi.comm_rank(mpi.world, &rank) ||
      mpi.comm_size(mpi.world, &size)) {
    return;
  }
  // Under a launcher that it does not know, MPI calls every process rank 0 of 1.
  is_one_world = size > 1 || (kp_process.rank <= 0 && kp_process.world_size <= 1);
  if (is_one_world) {
    kp_process.rank = rank;
    kp_process.world_size = size;
  }
  KP_POKE(has_answered, true);
}

// MPI may start after Kokkos, and the first thread is the one that may call it.
static uint64_t ask_again(const kp_recorder *recorder, uint64_t now) {
  (void)now;
  if (!recorder->number) {
    kp_job_ask_rank();
  }
  return UINT64_MAX;
}

const kp_probe kp_rank_probe = {.tick = ask_again};

static const char *attach(void) {
  const char *problem = why_not_running();
  if (problem) {
    return problem;
  }
  kp_job_ask_rank();
  if (!is_one_world) {
    return "MPI takes each process for a job of its own, so the launcher is not this MPI's";
  }
  int key;
  if (mpi.comm_create_keyval(copy_nothing, call_hook, &key, NULL) ||
      mpi.comm_set_attr(mpi.self, key, NULL)) {
    return "MPI refused the hook for MPI_Finalize";
  }
  return NULL;
}

void kp_job_attach(void (*hook)(void)) {
  if (kp_options.mpi && !at_mpi_finalize) {
    obstacle = attach();
    KP_POKE(at_mpi_finalize, obstacle ? NULL : hook);
  }
}

bool kp_job_is_waiting(void) {
  return KP_PEEK(at_mpi_finalize) && !KP_PEEK(hook_was_called) && kp_options.mpi &&
         getpid() == kp_process.pid;
}

void kp_job_explain(void) {
  if (kp_job_is_waiting()) {
    obstacle = "MPI_Finalize was never called, or had begun when Kokkos was finalized";
  }
  if (kp_options.mpi && obstacle && !kp_process_rank()) {
    kp_warn(KP_WARN_MPI, OWN_PROFILES "%s.", obstacle);
  }
}

static bool send_bytes(void *context, size_t peer, const void *data, size_t bytes) {
  const kp_mpi_handle *comm = context;
  return mpi.send(data, (int)bytes, mpi.byte, (int)peer, 0, *comm) == KP_MPI_SUCCESS;
}

static bool receive_bytes(void *context, size_t peer, void *data, size_t bytes) {
  const kp_mpi_handle *comm = context;
  _Alignas(16) char status[KP_MPI_STATUS_BYTES];
  return mpi.recv(data, (int)bytes, mpi.byte, (int)peer, 0, *comm, status) == KP_MPI_SUCCESS;
}

static bool publish(kp_profile *merged, void *unused) {
  (void)unused;
  return kp_report_publish_merged(merged);
}

static kp_verdict reduce(void) {
  kp_mpi_slot slot = {.open_mpi = 0};
  if (mpi.comm_dup(mpi.world, &slot) != KP_MPI_SUCCESS) {
    return (kp_verdict){KP_NO_CONNECTION, kp_process_rank()};
  }
  kp_mpi_handle comm = kp_mpi_handle_in(&mpi, slot);
  mpi.comm_set_errhandler(comm, mpi.errors_return);
  kp_network network = {kp_process_rank(), (size_t)kp_process.world_size, send_bytes, receive_bytes,
                        &comm};
  kp_verdict verdict = kp_reduce(&network, kp_report_held(), publish, NULL);
  mpi.comm_free(&slot);
  return verdict;
}

void kp_job_reduce(void) {
  kp_verdict verdict = reduce();
  if (verdict.result != KP_REDUCED && kp_report_held() && !kp_process_rank()) {
    kp_warn(KP_WARN_MPI, OWN_PROFILES "rank %u %s.", verdict.rank, kp_verdict_words(verdict));
  }
  kp_report_release(verdict.result == KP_REDUCED, verdict.result == KP_NOT_PUBLISHED);
}
