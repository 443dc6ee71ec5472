#include "plugin/sys/helper_thread.h"

#include "plugin/sys/sync.h"
#include "plugin/sys/usage.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
  void (*work)(void);
  int id; // 0 unless it is running.
} helper;

static helper helpers[2];
static size_t started; // They are started by one thread, before recording.

static void *run(void *given) {
  helper *self = given;
  KP_POKE(self->id, (int)syscall(SYS_gettid));
  self->work();
  KP_POKE(self->id, 0);
  return NULL;
}

int kp_helper_thread_start(const char *name, void (*work)(void)) {
  if (started == KP_COUNT(helpers)) {
    return EAGAIN;
  }
  helper *added = &helpers[started++];
  added->work = work;
  // The thread inherits this mask, and so never takes a signal that is meant for the program.
  sigset_t all;
  sigset_t mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  pthread_t thread;
  int error = pthread_create(&thread, NULL, run, added);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  if (!error) {
    pthread_setname_np(thread, name);
    pthread_detach(thread);
  }
  return error;
}

bool kp_helper_threads_are_alone(void) {
  double running = 0;
  for (size_t i = 0; i < KP_COUNT(helpers); i++) {
    running += KP_PEEK(helpers[i].id) != 0;
  }
  return kp_usage_threads_after_main() <= running;
}

bool kp_helper_thread_has_id(int thread_id) {
  return KP_PEEK(helpers[0].id) == thread_id || KP_PEEK(helpers[1].id) == thread_id;
}
