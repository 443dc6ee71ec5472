// Random allocations and frees, against a brute-force model that copies the live set at each peak.
#include "tests/support/scenario.h"

#include <pthread.h>

enum {
  SPACES = 3,
  LABELS = 5,
  PATHS = 3,
  SLOTS = 40,
  STEPS = 1500,
  MOST_THREADS = 4,
};

static const char *const spaces[SPACES] = {"Host", "CudaHostPinned", "Cuda"};
static const char *const labels[LABELS] = {"a", "b", "c", "d", "e"};
static const char *const regions[PATHS - 1] = {"outer", "inner"}; // Path n is the first n.

typedef struct {
  bool frees;
  unsigned thread, slot, space, label, path;
  uint64_t bytes;
} step;

typedef struct {
  double count[LABELS][PATHS], bytes[LABELS][PATHS];
} holding;

typedef struct {
  double count, total, largest, smallest, live_objects, live_bytes, peak;
  holding live, at_peak;
} space_model;

static step script[STEPS];
static unsigned thread_count;

static void write_script(uint64_t seed) {
  const step *occupant[SPACES][SLOTS] = {0};
  for (step *s = script; s < script + STEPS; s++) {
    unsigned space = random_below(&seed, SPACES);
    unsigned slot = random_below(&seed, SLOTS);
    if (occupant[space][slot]) {
      *s = *occupant[space][slot];
      s->frees = true;
    } else {
      *s = (step){.slot = slot, .space = space, .label = random_below(&seed, LABELS)};
      s->path = random_below(&seed, PATHS);
      s->bytes = random_below(&seed, 8) * 64; // Few sizes, so that a peak is often equalled.
    }
    occupant[space][slot] = s->frees ? NULL : s;
    s->thread = random_below(&seed, thread_count);
  }
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static size_t turn;

static void perform(const step *s) {
  for (unsigned i = 0; i < s->path && i < KP_COUNT(regions); i++) {
    tool.push(regions[i]);
  }
  (s->frees ? deallocate : allocate)(spaces[s->space], labels[s->label], s->slot + 1, s->bytes);
  for (unsigned i = 0; i < s->path; i++) {
    tool.pop();
  }
}

// The threads take turns, since the peak depends on the order.
static void *play_part(void *thread) {
  pthread_mutex_lock(&mutex);
  while (turn < STEPS) {
    if (script[turn].thread == *(unsigned *)thread) {
      perform(&script[turn++]);
      pthread_cond_broadcast(&turn_changed);
    } else {
      pthread_cond_wait(&turn_changed, &mutex);
    }
  }
  pthread_mutex_unlock(&mutex);
  return NULL;
}

static void play_script(void) {
  pthread_t threads[MOST_THREADS] = {0};
  unsigned numbers[MOST_THREADS] = {0, 1, 2, 3};
  for (unsigned i = 1; i < thread_count; i++) {
    require(pthread_create(&threads[i], NULL, play_part, &numbers[i]) == 0);
  }
  play_part(&numbers[0]);
  for (unsigned i = 1; i < thread_count; i++) {
    pthread_join(threads[i], NULL);
  }
}

static void apply(space_model *m, const step *s) {
  double bytes = (double)s->bytes;
  double sign = s->frees ? -1 : 1;
  m->live.count[s->label][s->path] += sign;
  m->live.bytes[s->label][s->path] += sign * bytes;
  m->live_objects += sign;
  m->live_bytes += sign * bytes;
  if (!s->frees) {
    m->smallest = m->count++ > 0 ? KP_MIN(m->smallest, bytes) : bytes;
    m->largest = KP_MAX(m->largest, bytes);
    m->total += bytes;
  }
  if (m->live_bytes > m->peak) {
    m->peak = m->live_bytes;
    m->at_peak = m->live;
  }
}

// `space` picks rows from a list that has several; NULL takes all.
static void assert_rows(const json_t *rows, const char *space, const holding *expected) {
  holding found = {0};
  for (size_t i = 0; i < json_array_size(rows); i++) {
    const json_t *row = json_array_get(rows, i);
    if (!space || strcmp(string(row, "space"), space) == 0) {
      size_t label = (size_t)(*string(row, "label") - 'a');
      size_t path = length(row, "path");
      assert_exactly(found.count[label][path], 0); // Threads' rows have merged.
      found.count[label][path] = number(row, "count");
      found.bytes[label][path] = number(row, "bytes");
    }
  }
  for (size_t label = 0; label < LABELS; label++) {
    for (size_t path = 0; path < PATHS; path++) {
      assert_exactly(found.count[label][path], expected->count[label][path]);
      assert_exactly(found.bytes[label][path], expected->bytes[label][path]);
    }
  }
}

static void assert_space(const json_t *profile, const char *name, const space_model *m) {
  const json_t *space = named(profile, "spaces", name);
  assert_field(space, "count", m->count);
  assert_field(space, "total_bytes", m->total);
  assert_field(space, "largest_bytes", m->largest);
  assert_field(space, "smallest_bytes", m->smallest);
  assert_field(space, "live_objects", m->live_objects);
  assert_field(space, "live_bytes", m->live_bytes);
  assert_field(space, "dead_objects", m->count - m->live_objects);
  assert_field(space, "dead_bytes", m->total - m->live_bytes);
  assert_field(space, "peak_bytes", m->peak);
  assert_rows(member(space, "at_peak"), NULL, &m->at_peak);
  assert_rows(member(profile, "live"), name, &m->live);
}

static void check_seed(uint64_t seed) {
  write_script(seed);
  outcome o = play(play_script, NULL);
  space_model models[SPACES] = {0};
  double host_peak = 0;
  double peak = 0;
  struct {
    double count, bytes, peak;
  } outer = {0};
  for (const step *s = script; s < script + STEPS; s++) {
    apply(&models[s->space], s);
    double host = models[0].live_bytes + models[1].live_bytes;
    host_peak = KP_MAX(host_peak, host);
    peak = KP_MAX(peak, host + models[2].live_bytes);
    if (!s->frees && s->path) {
      outer.count++;
      outer.bytes += (double)s->bytes;
      outer.peak = KP_MAX(outer.peak, host + models[2].live_bytes);
    }
  }
  for (size_t i = 0; i < SPACES; i++) {
    assert_space(o.profile, spaces[i], &models[i]);
  }
  assert_field(o.run, "host_peak_bytes", host_peak);
  assert_field(o.run, "peak_bytes", peak);
  assert_field(node(o.profile, "outer"), "allocations", outer.count);
  assert_field(node(o.profile, "outer"), "allocated_bytes", outer.bytes);
  assert_field(node(o.profile, "outer"), "peak_bytes", outer.peak);
  assert_int_equal(length(o.profile, "warnings"), 0);
}

TEST(one_thread_agrees_with_the_model) {
  thread_count = 1;
  for (uint64_t seed = 1; seed <= 30; seed++) {
    check_seed(seed);
  }
}

TEST(several_threads_agree_with_the_model) {
  thread_count = MOST_THREADS;
  for (uint64_t seed = 101; seed <= 110; seed++) {
    check_seed(seed);
  }
}

static void *race(void *thread) {
  uint64_t seed = *(unsigned *)thread;
  for (uintptr_t i = 0; i < 20000; i++) {
    uintptr_t base = 1 + *(unsigned *)thread * (uintptr_t)SLOTS;
    if (i >= SLOTS) {
      deallocate("Host", "", base + i % SLOTS, 0);
    }
    allocate("Host", labels[random_below(&seed, LABELS)], base + i % SLOTS, 1 + i % 2 * 9);
  }
  return NULL;
}

static void race_freely(void) {
  pthread_t threads[MOST_THREADS];
  unsigned numbers[MOST_THREADS] = {0, 1, 2, 3};
  for (size_t i = 0; i < MOST_THREADS; i++) {
    require(pthread_create(&threads[i], NULL, race, &numbers[i]) == 0);
  }
  for (size_t i = 0; i < MOST_THREADS; i++) {
    pthread_join(threads[i], NULL);
  }
}

TEST(threads_that_race_keep_the_books_balanced) {
  const json_t *host = named(play_in_real_time(race_freely, NULL).profile, "spaces", "Host");
  assert_field(host, "total_bytes", MOST_THREADS * 10000 * 11);
  assert_field(host, "live_objects", MOST_THREADS * SLOTS);
  assert_field(host, "peak_bytes", MOST_THREADS * SLOTS * 5.5);
  assert_field(host, "peak_bytes", sum_of(host, "at_peak", "bytes"));
}

RUN_TESTS(T(one_thread_agrees_with_the_model), T(several_threads_agree_with_the_model),
          T(threads_that_race_keep_the_books_balanced))
