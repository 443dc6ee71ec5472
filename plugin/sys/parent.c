#include "plugin/sys/parent.h"

#include "common/base/hash.h"
#include "common/base/launcher.h"
#include "common/base/out.h"
#include "plugin/sys/pool.h"
#include "plugin/sys/process.h"
#include "plugin/sys/sync.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define VARIABLE "KPTOOL_PARENT"

enum {
  WORDS = sizeof(kp_lineage) / sizeof(uint64_t),
  WORD_DIGITS = 16,
};

kp_lineage kp_parent;

static kp_lineage own;
// Of a fixed length, so that it can be rewritten while the environment points to it.
static char setting[sizeof(VARIABLE "=") + WORDS * (WORD_DIGITS + 1)];

static void read_parent(const char *text) {
  uint64_t words[WORDS];
  for (size_t i = 0; i < WORDS; i++) {
    words[i] = strtoull(text, (char **)&text, 16);
  }
  // A program that replaces itself keeps its pid, and its place.
  if (words[0] != own.pid) {
    memcpy(&kp_parent, words, sizeof kp_parent);
  }
}

void kp_parent_init(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME_COARSE, &now); // The clock that files are stamped with.
  const char *launch = kp_process.launch;
  own.pid = (uint64_t)kp_process.pid;
  own.start_ns = (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
  own.placement = kp_hash_mix((uint64_t)kp_process.rank, (uint64_t)kp_process.world_size);
  own.launch = *launch ? kp_hash_bytes(launch, strlen(launch), 0) : 0;
  const char *text = getenv(VARIABLE);
  read_parent(text ? text : "");
  if (!kp_parent.pid) {
    return;
  }
  own.start_ns = kp_parent.start_ns;
  // MPICH's launch is read through a descriptor, which the child may not have been given.
  if (own.placement == kp_parent.placement && (!own.launch || own.launch == kp_parent.launch)) {
    own.launch = kp_parent.launch;
    kp_process.rank = KP_ALONE.rank;
    kp_process.world_size = KP_ALONE.world_size;
    kp_process.launch[0] = '\0';
  }
}

// putenv would move the list, under another thread's getenv. This leaves the old one as it is.
static void add_to_environment(void) {
  static kp_pool pool = KP_POOL_FOR(KP_POOL_WORK);
  size_t count = 0;
  for (; environ && environ[count]; count++) {
    if (kp_starts_with(environ[count], VARIABLE "=")) {
      KP_POKE(environ[count], setting);
      return;
    }
  }
  char **list = kp_arena_alloc(&pool.arena, (count + 2) * sizeof *list);
  if (list) {
    for (size_t i = 0; i < count; i++) {
      list[i] = environ[i];
    }
    list[count] = setting;
    KP_POKE(environ, list);
  }
}

void kp_parent_tell_children(uint64_t output_hash, uint64_t log_hash) {
  own.uses_rank_names = kp_parent.uses_rank_names || kp_process_has_peers();
  own.output = output_hash;
  own.log = log_hash;
  uint64_t words[WORDS];
  memcpy(words, &own, sizeof words);
  kp_out out = {.data = setting, .capacity = sizeof setting - 1};
  kp_out_text(&out, VARIABLE "=");
  for (size_t i = 0; i < WORDS; i++) {
    kp_out_text(&out, i ? " " : "");
    kp_out_hex(&out, words[i], WORD_DIGITS);
  }
  add_to_environment();
}
