#include "plugin/probes/hotspots/sampler.h"

#include "plugin/core/device.h"
#include "plugin/core/leaf.h"
#include "plugin/core/threads.h"
#include "plugin/core/window.h"
#include "plugin/options/options.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// Programs leave it alone, unlike SIGPROF. And it is ignored by default, so one that outlives the
// handler, as through exec, does no harm.
#define SAMPLE_SIGNAL SIGURG
#define SECOND_NS 1000000000

kp_sampled_thread kp_sampled_threads[KP_MOST_SAMPLED_THREADS];

static unsigned own_index;
static struct sigaction earlier;

static int *thread_id_of(const kp_recorder *recorder) {
  return kp_probe_thread_data(recorder, own_index);
}

void kp_sampler_join_thread(const kp_recorder *recorder) {
  KP_POKE(*thread_id_of(recorder), (int)syscall(SYS_gettid));
}

void kp_sampler_leave_thread(const kp_recorder *recorder) {
  KP_POKE(*thread_id_of(recorder), 0);
}

static const kp_node *open_node(const kp_recorder *recorder) {
  return KP_PEEK(KP_PEEK(recorder->top)->node);
}

// NULL if it is in none.
static const kp_node *kernel_around(const kp_node *node) {
  while (node && !kp_kind_is_kernel(kp_node_kind(node))) {
    node = node->parent;
  }
  return node;
}

static const kp_recorder *launcher_with_id(int thread_id) {
  KP_EACH_RECORDER (recorder) {
    if (KP_PEEK(*thread_id_of(recorder)) == thread_id &&
        (recorder == &kp_first_recorder || KP_PEEK(recorder->gaps.last_kernel) ||
         kernel_around(open_node(recorder)))) {
      return recorder;
    }
  }
  return NULL;
}

bool kp_sampler_is_launcher(int thread_id) {
  return launcher_with_id(thread_id);
}

static bool works_for(const kp_sampled_thread *thread, const kp_node *kernel) {
  uint32_t device = kp_node_device(kernel);
  if (kp_device_is_openmp(device) && kp_modules_include(KP_MODULE_OPENMP)) {
    return KP_PEEK(thread->is_openmp_worker);
  }
  // Nothing tells the workers of the other back ends. Serial has none.
  return kp_device_runs_on_host(device) && device >> 24;
}

static bool is_in_mpi(const kp_recorder *recorder) {
  return KP_PEEK(recorder->leaf.canary) && kp_leaf_is_latest_event(recorder);
}

void kp_sampler_charge(kp_sampled_thread *thread, const kp_walk *walk, bool is_blocked,
                       uint64_t ns) {
  kp_sample_place place = {.is_blocked = is_blocked,
                           .count = (uint8_t)walk->count,
                           .library_count = (uint8_t)walk->library_count};
  if (walk->meets_openmp) {
    KP_POKE(thread->is_openmp_worker, true);
  }
  const kp_recorder *own = launcher_with_id(KP_PEEK(thread->id));
  if (own) {
    place.node = open_node(own);
    place.role = is_in_mpi(own) ? KP_LAUNCHER_IN_MPI : KP_LAUNCHER;
  } else {
    const kp_node *kernel = kp_threads_open_host_kernel(NULL);
    place.role = kernel && works_for(thread, kernel) ? KP_WORKER : KP_BYSTANDER;
    place.node = place.role == KP_WORKER ? kernel : open_node(&kp_first_recorder);
  }
  if (kp_window_is_open()) {
    kp_samples_add(place, walk->frames, ns);
  }
}

// Linux's number for the CPU clock of any thread, which glibc makes only from a pthread_t.
static clockid_t cpu_clock_of(int thread_id) {
  return (clockid_t)(~(unsigned)thread_id << 3 | 6);
}

bool kp_sampler_read_cpu(int thread_id, uint64_t *ns) {
  struct timespec now = {0};
  bool is_there = !syscall(SYS_clock_gettime, cpu_clock_of(thread_id), &now);
  *ns = (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
  return is_there;
}

// The most of the time since its last sample that the thread can have spent at its present work.
// MPI and LLVM's OpenMP give the core away while they wait, so they hold most of the wait for one.
static uint64_t time_at_this_work(kp_sampled_thread *thread, uint64_t passed_ns) {
  const kp_recorder *own = launcher_with_id(KP_PEEK(thread->id));
  uint64_t counted = own ? KP_PEEK(own->leaf_ticks) : KP_PEEK(kp_first_recorder.kernel_ticks);
  uint64_t ticks = kp_ticks_between(KP_PEEK(thread->sampled_ticks), counted);
  KP_POKE(thread->sampled_ticks, counted);
  if (own) {
    return kp_ticks_between(is_in_mpi(own) ? 0 : (uint64_t)kp_clock_rough_ns(ticks), passed_ns);
  }
  const kp_frame *top = KP_PEEK(kp_first_recorder.top);
  if (!KP_PEEK(thread->is_openmp_worker) || !kp_kind_is_kernel(kp_node_kind(KP_PEEK(top->node)))) {
    return passed_ns;
  }
  ticks += kp_ticks_between(KP_PEEK(top->clock_ticks), kp_clock_ticks());
  return KP_MIN(passed_ns, (uint64_t)kp_clock_rough_ns(ticks));
}

// A sample stands for all CPU time since the last, however late the kernel's tick has made it. A
// thread that has not blocked meanwhile was also at this work while it waited for a core.
static uint64_t take_time(kp_sampled_thread *thread) {
  struct rusage usage = {0};
  uint64_t cpu_ns;
  syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
  kp_sampler_read_cpu(0, &cpu_ns);
  uint64_t now = kp_clock_monotonic_ns();
  uint64_t ns = kp_ticks_between(KP_PEEK(thread->sampled_cpu_ns), cpu_ns);
  uint64_t wall_ns = time_at_this_work(thread, kp_ticks_between(KP_PEEK(thread->sampled_ns), now));
  if (usage.ru_nvcsw == KP_PEEK(thread->blocks)) {
    ns = KP_MAX(ns, wall_ns);
  }
  KP_POKE(thread->sampled_ns, now);
  KP_POKE(thread->sampled_cpu_ns, cpu_ns);
  KP_POKE(thread->blocks, usage.ru_nvcsw);
  return ns;
}

static void take_sample(int number, siginfo_t *info, void *context) {
  (void)number;
  int saved_errno = errno;
  uintptr_t offset = (uintptr_t)info->si_value.sival_ptr - (uintptr_t)kp_sampled_threads;
  kp_sampled_thread *thread = info->si_value.sival_ptr;
  if (info->si_code == SI_TIMER && offset < sizeof kp_sampled_threads) {
    kp_code frames[KP_SAMPLE_FRAMES];
    kp_walk walk = {.frames = frames, .room = KP_SAMPLE_FRAMES};
    kp_walk_interrupted(&walk, context);
    kp_sampler_charge(thread, &walk, false, take_time(thread));
  }
  errno = saved_errno;
}

const char *kp_sampler_start(unsigned probe_index) {
  own_index = probe_index;
  sigaction(SAMPLE_SIGNAL, NULL, &earlier);
  if (!kp_walk_knows_processor) {
    return "kp does not know this processor's registers";
  }
  if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN) {
    return "the program handles SIGURG, which they use";
  }
  if (!kp_samples_start()) {
    return "there is no memory for them";
  }
  // With every signal held back, no other handler can leave this one half done.
  struct sigaction action = {.sa_sigaction = take_sample,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  sigfillset(&action.sa_mask);
  sigaction(SAMPLE_SIGNAL, &action, NULL);
  return NULL;
}

// A program that puts the handler back with signal() loses SA_SIGINFO.
bool kp_sampler_has_its_signal(void) {
  struct sigaction now;
  return !sigaction(SAMPLE_SIGNAL, NULL, &now) && now.sa_sigaction == take_sample &&
         now.sa_flags & SA_SIGINFO;
}

void kp_sampler_stop(void) {
  if (kp_sampler_has_its_signal()) {
    sigaction(SAMPLE_SIGNAL, &earlier, NULL);
  }
}

// Through system calls, since before glibc 2.34 the functions need another library.
int kp_sampler_start_timer(kp_sampled_thread *thread) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                           .sigev_signo = SAMPLE_SIGNAL,
                           .sigev_value.sival_ptr = thread,
                           ._sigev_un._tid = thread->id};
  long period_ns = SECOND_NS / (long)kp_options.hotspots_hz;
  struct timespec period = {period_ns / SECOND_NS, period_ns % SECOND_NS};
  if (syscall(SYS_timer_create, cpu_clock_of(thread->id), &event, &thread->timer)) {
    thread->timer = -1;
    return errno;
  }
  syscall(SYS_timer_settime, thread->timer, 0, &(struct itimerspec){period, period}, NULL);
  return 0;
}

void kp_sampler_stop_timer(kp_sampled_thread *thread) {
  syscall(SYS_timer_delete, thread->timer);
}
