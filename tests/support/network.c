#include "tests/support/network.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

enum {
  STACK_BYTES = 256 << 10
};

// A send waits for its receive, which is the least that MPI promises.
typedef struct rank_thread {
  const simulated_job *job;
  struct rank_thread *all;
  simulated_rank *result;
  pthread_t thread;
  double running_since_ns;
  // A rank has one parent, so these serve the messages between the two, in both directions.
  sem_t posted_up, posted_down, taken;
  const void *data;
  size_t bytes;
  double sent_ns;
} rank_thread;

static double cpu_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void count_work(rank_thread *self) {
  double ns = cpu_ns() - self->running_since_ns;
  self->result->work_ns += ns;
  self->result->path_ns += ns;
}

static void wait_for(rank_thread *self, sem_t *semaphore) {
  while (sem_wait(semaphore)) {
  }
  self->running_since_ns = cpu_ns();
}

static bool send_bytes(void *context, size_t peer, const void *data, size_t bytes) {
  rank_thread *self = context;
  rank_thread *child = KP_MAX(self, &self->all[peer]);
  count_work(self);
  child->data = data;
  child->bytes = bytes;
  child->sent_ns = self->result->path_ns;
  sem_post(child == self ? &child->posted_up : &child->posted_down);
  wait_for(self, &self->taken);
  return true;
}

static bool receive_bytes(void *context, size_t peer, void *data, size_t bytes) {
  rank_thread *self = context;
  rank_thread *child = KP_MAX(self, &self->all[peer]);
  count_work(self);
  wait_for(self, child == self ? &child->posted_down : &child->posted_up);
  if (bytes != child->bytes) {
    abort();
  }
  memcpy(data, child->data, bytes);
  if (self->job->tamper) {
    self->job->tamper(peer, data, bytes);
  }
  self->result->path_ns = fmax(self->result->path_ns, child->sent_ns);
  self->result->received_bytes += (double)bytes;
  sem_post(&self->all[peer].taken);
  return true;
}

static void *run_rank(void *context) {
  rank_thread *self = context;
  const simulated_job *job = self->job;
  kp_network network = {(size_t)(self - self->all), job->size, send_bytes, receive_bytes, self};
  const kp_profile *own = job->profile_of(network.rank, job->context);
  self->running_since_ns = cpu_ns();
  self->result->verdict = kp_reduce(&network, own, job->publish, job->context);
  count_work(self);
  return NULL;
}

void simulate_reduction(const simulated_job *job, simulated_rank *results) {
  rank_thread *all = calloc(job->size, sizeof *all);
  pthread_attr_t attributes;
  if (!all || pthread_attr_init(&attributes)) {
    abort();
  }
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  for (size_t i = 0; i < job->size; i++) {
    results[i] = (simulated_rank){0};
    all[i] = (rank_thread){.job = job, .all = all, .result = &results[i]};
    sem_init(&all[i].posted_up, 0, 0);
    sem_init(&all[i].posted_down, 0, 0);
    sem_init(&all[i].taken, 0, 0);
  }
  for (size_t i = 0; i < job->size; i++) {
    if (pthread_create(&all[i].thread, &attributes, run_rank, &all[i])) {
      abort();
    }
  }
  for (size_t i = 0; i < job->size; i++) {
    pthread_join(all[i].thread, NULL);
  }
  pthread_attr_destroy(&attributes);
  free(all);
}
