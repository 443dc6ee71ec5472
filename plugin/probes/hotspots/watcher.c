#include "plugin/probes/hotspots/watcher.h"

#include "plugin/options/options.h"
#include "plugin/probes/hotspots/sampler.h"
#include "plugin/sys/helper_thread.h"
#include "plugin/sys/io.h"
#include "plugin/sys/warnings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TASKS "/proc/self/task"

enum {
  LOOKS_PER_SECOND = 100,
  // A look stops a thread whose core it takes, so looks grow rarer while they find nothing.
  LONGEST_SLEEP_NS = 50000000,
  // Launchers are seen at every look. The others take turns, so that the cost has a bound.
  OTHERS_PER_LOOK = 4,
  LOOKS_PER_SEARCH = 10, // Or as soon as the number of threads changes.
};

static bool is_stopped;
// The rest belongs to the watcher, once it has started.
static size_t place_count; // Of kp_sampled_threads, those that were ever used.
static size_t next_other;

static void forget(kp_sampled_thread *thread) {
  kp_sampler_stop_timer(thread);
  KP_POKE(thread->id, 0);
}

// Returns 0 or the error number. A thread made since the start has all of its CPU time sampled.
static int add_thread(int id, bool is_new) {
  kp_sampled_thread *place = &kp_sampled_threads[place_count];
  for (kp_sampled_thread *known = place; known-- > kp_sampled_threads;) {
    if (known->id == id) {
      return 0;
    }
    place = known->id ? place : known;
  }
  if (place == kp_sampled_threads + KP_MOST_SAMPLED_THREADS) {
    return EAGAIN;
  }
  if (!kp_sampler_read_cpu(id, &place->seen_cpu_ns)) {
    return 0; // It has just ended.
  }
  place_count += place == kp_sampled_threads + place_count;
  place->seen_ns = kp_clock_monotonic_ns();
  place->unexplained_ns = 0;
  KP_POKE(place->blocks, -1);
  KP_POKE(place->is_openmp_worker, false);
  KP_POKE(place->sampled_cpu_ns, is_new ? 0 : place->seen_cpu_ns);
  KP_POKE(place->id, id);
  int error = kp_sampler_start_timer(place);
  return error == EINVAL && is_new ? 0 : error;
}

// Returns 0 or the first error. Without opendir, which would give this thread a heap.
static int find_threads(bool are_new) {
  int folder = kp_io_open(TASKS, O_RDONLY | O_DIRECTORY);
  if (folder < 0) {
    return -folder;
  }
  int first_error = 0;
  _Alignas(struct dirent64) char entries[4096];
  for (long bytes; (bytes = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
    for (const char *at = entries; at < entries + bytes;
         at += ((const struct dirent64 *)at)->d_reclen) {
      int id = (int)strtol(at + offsetof(struct dirent64, d_name), NULL, 10);
      int error = id && !kp_helper_thread_has_id(id) ? add_thread(id, are_new) : 0;
      first_error = first_error ? first_error : error;
    }
  }
  kp_io_close(folder);
  return first_error;
}

// Linux gives "running"; or the system call with its arguments, and then the two registers.
static bool read_blocked_registers(int id, uintptr_t *pc, uintptr_t *sp) {
  KP_LOCAL_OUT(path, 64);
  kp_out_format(&path, TASKS "/%d/syscall", id);
  char text[256];
  kp_io_read_file(kp_out_string(&path), text, sizeof text);
  char *last = strrchr(text, ' ');
  if (!last) {
    return false;
  }
  *pc = strtoul(last, NULL, 16);
  *last = '\0';
  last = strrchr(text, ' ');
  *sp = last ? strtoul(last, NULL, 16) : 0;
  return *pc && *sp;
}

// A thread that is blocked now is charged the time since it was last seen. That is right on
// average, and never more than it has spent off the CPU. Returns whether it has been off it much.
static bool look_at(kp_sampled_thread *thread) {
  uint64_t cpu_ns;
  if (!kp_sampler_read_cpu(thread->id, &cpu_ns) || cpu_ns < thread->seen_cpu_ns) {
    forget(thread);
    return false;
  }
  uint64_t now = kp_clock_monotonic_ns();
  uint64_t passed_ns = now - thread->seen_ns;
  uint64_t worked_ns = cpu_ns - thread->seen_cpu_ns;
  thread->unexplained_ns = kp_ticks_between(worked_ns, thread->unexplained_ns + passed_ns);
  thread->seen_ns = now;
  thread->seen_cpu_ns = cpu_ns;
  uintptr_t pc;
  uintptr_t sp;
  if (thread->unexplained_ns > passed_ns / 4 && read_blocked_registers(thread->id, &pc, &sp)) {
    kp_code frames[KP_SAMPLE_FRAMES];
    kp_walk walk = {.frames = frames, .room = KP_SAMPLE_FRAMES};
    kp_walk_blocked(&walk, pc - 1, sp);
    uint64_t ns = KP_MIN(passed_ns, thread->unexplained_ns);
    thread->unexplained_ns -= ns;
    kp_sampler_charge(thread, &walk, true, ns);
  }
  return worked_ns < passed_ns - passed_ns / 16;
}

// Returns whether a launcher has been waiting. Other threads may do so all the time.
static bool look_at_threads(void) {
  bool has_waited = false;
  size_t others = 0;
  for (size_t i = 0, first = next_other; i < place_count; i++) {
    size_t place = (first + i) % place_count;
    kp_sampled_thread *thread = &kp_sampled_threads[place];
    if (thread->id && kp_sampler_is_launcher(thread->id)) {
      has_waited |= look_at(thread);
    } else if (thread->id && others++ < OTHERS_PER_LOOK) {
      look_at(thread);
      next_other = place + 1;
    }
  }
  return has_waited;
}

static void stop_sampling(void) {
  for (size_t i = 0; i < place_count; i++) {
    if (kp_sampled_threads[i].id) {
      forget(&kp_sampled_threads[i]);
    }
  }
  kp_sampler_stop();
}

static bool has_work(uint64_t looks) {
  if (KP_PEEK(is_stopped) || (looks % LOOKS_PER_SEARCH == 0 && kp_helper_threads_are_alone())) {
    return false;
  }
  if (!kp_sampler_has_its_signal()) {
    kp_warn(KP_WARN_HOTSPOTS, "the program has taken over SIGURG, so no more stacks are sampled.");
    return false;
  }
  return true;
}

static void watch(void) {
  long shortest_ns = 1000000000L / KP_MIN(KP_MAX(kp_options.hotspots_hz, 20), LOOKS_PER_SECOND);
  long sleep_ns = shortest_ns;
  nlink_t known_links = 0; // The folder has one for each thread.
  bool has_warned = false;
  for (uint64_t looks = 1;; looks++) {
    nanosleep(&(struct timespec){.tv_nsec = sleep_ns}, NULL);
    if (!has_work(looks)) {
      break;
    }
    struct stat tasks = {0};
    stat(TASKS, &tasks);
    bool has_changed = tasks.st_nlink != known_links;
    int error = has_changed || looks % LOOKS_PER_SEARCH == 0 ? find_threads(true) : 0;
    known_links = tasks.st_nlink;
    if (error && !has_warned) {
      has_warned = true;
      kp_warn(KP_WARN_HOTSPOTS, "a new thread's stacks cannot be sampled: %s.",
              kp_io_error_text(error));
    }
    bool has_waited = look_at_threads();
    sleep_ns =
        has_waited || has_changed ? shortest_ns : KP_MIN(sleep_ns + sleep_ns / 4, LONGEST_SLEEP_NS);
  }
  stop_sampling();
}

int kp_watcher_start(void) {
  int error = find_threads(false);
  error = error ? error : kp_helper_thread_start("kp-hotspots", watch);
  if (error) {
    stop_sampling();
  }
  return error;
}

void kp_watcher_stop(void) {
  KP_POKE(is_stopped, true);
}
