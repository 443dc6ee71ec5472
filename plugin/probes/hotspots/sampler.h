// Taking samples. Each thread has a timer on its own CPU time, whose signal cannot cut a sleep
// short. A watcher thread gives new threads their timers, and samples those that are blocked.
#pragma once

#include "plugin/probes/hotspots/samples.h"

typedef struct {
  int id; // 0 for a free place.
  int timer;
  bool is_openmp_worker;
  // The handler's, as of the last sample.
  uint64_t sampled_ns, sampled_cpu_ns;
  uint64_t sampled_ticks; // A launcher's time in MPI; for others, the first thread's in kernels.
  long blocks;            // How often the thread had blocked; -1 before the first.
  // The watcher's.
  uint64_t seen_ns, seen_cpu_ns;
  uint64_t unexplained_ns; // Off the CPU, and not yet charged to a place.
} kp_sampled_thread;

enum {
  KP_MOST_SAMPLED_THREADS = 4096
};

extern kp_sampled_thread kp_sampled_threads[KP_MOST_SAMPLED_THREADS];

// Installs the handler. Returns why it cannot, as a clause; else NULL.
const char *kp_sampler_start(unsigned probe_index);
bool kp_sampler_has_its_signal(void);
void kp_sampler_stop(void);

// Returns 0 or the error number.
int kp_sampler_start_timer(kp_sampled_thread *thread);
void kp_sampler_stop_timer(kp_sampled_thread *thread);
// False if the thread is gone.
bool kp_sampler_read_cpu(int thread_id, uint64_t *ns);

// For the probe's hooks of these names.
void kp_sampler_join_thread(const kp_recorder *recorder);
void kp_sampler_leave_thread(const kp_recorder *recorder);
// Whether the thread launches kernels, or has initialised Kokkos.
bool kp_sampler_is_launcher(int thread_id);

// Charges the stack to what is open on the thread, or on the one that it works for.
void kp_sampler_charge(kp_sampled_thread *thread, const kp_walk *walk, bool is_blocked,
                       uint64_t ns);
