#include "plugin/sys/pool.h"

#include "plugin/sys/sync.h"

#include <errno.h>
#include <sys/mman.h>

enum {
  GRAIN_BYTES = 4096,
  FIRST_CHUNK_BYTES = 16 << 10,
  LARGEST_CHUNK_BYTES = 1 << 20,
  REPORT_BYTES_PER_ROW_BYTE = 3,
  // Serves a small report even if no mmap ever succeeds.
  BUILT_IN_RESERVE_BYTES = 256 << 10,
};

// The start of a mapping that is to be unmapped again.
typedef struct mapping {
  size_t bytes;
  struct mapping *next;
} mapping;

static kp_lock lock;
static size_t cap_bytes = SIZE_MAX;
static size_t mapped_bytes;
static size_t reserve_bytes;
static mapping *reserve; // Changes hands by atomic exchange, so a signal handler can take it.

static struct {
  kp_arena arena;
  mapping *reserve;
  bool reserve_in_use;
  mapping *extra;
  size_t built_in_used;
  _Alignas(64) char built_in[BUILT_IN_RESERVE_BYTES];
} report;

static void *map(size_t bytes) {
  int saved_errno = errno;
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  errno = saved_errno;
  return memory == MAP_FAILED ? NULL : memory;
}

static mapping *map_with_header(size_t bytes) {
  mapping *memory = map(bytes);
  if (memory) {
    memory->bytes = bytes;
  }
  return memory;
}

static void unmap(mapping *memory) {
  if (memory) {
    munmap(memory, memory->bytes);
  }
}

static size_t whole_grains(size_t bytes) {
  return (bytes + GRAIN_BYTES - 1) / GRAIN_BYTES * GRAIN_BYTES;
}

void kp_pool_set_cap(size_t bytes) {
  KP_POKE(cap_bytes, bytes);
}

size_t kp_pool_bytes(void) {
  return KP_PEEK(mapped_bytes) + KP_PEEK(reserve_bytes) + BUILT_IN_RESERVE_BYTES;
}

size_t kp_pool_cap_bytes(void) {
  return KP_PEEK(cap_bytes);
}

bool kp_pool_is_nearly_full(void) {
  return kp_pool_bytes() > KP_PEEK(cap_bytes) / 4 * 3;
}

size_t kp_pool_mapped_bytes(void) {
  return KP_PEEK(mapped_bytes);
}

// The reserve holds no data between reports, so growing it is replacing it.
static bool grow_reserve(size_t more_bytes) {
  mapping *larger = map_with_header(reserve_bytes + more_bytes);
  if (larger) {
    KP_BUMP(reserve_bytes, more_bytes);
    unmap(__atomic_exchange_n(&reserve, larger, __ATOMIC_ACQ_REL));
  }
  return larger;
}

static char *map_chunk(size_t bytes, kp_pool_use use) {
  size_t for_report = use == KP_POOL_ROWS ? bytes * REPORT_BYTES_PER_ROW_BYTE : 0;
  size_t limit = use == KP_POOL_WORK ? cap_bytes : cap_bytes - cap_bytes / 8;
  char *chunk = kp_pool_bytes() + bytes + for_report <= limit ? map(bytes) : NULL;
  if (chunk && for_report && !grow_reserve(for_report)) {
    munmap(chunk, bytes);
    return NULL;
  }
  KP_BUMP(mapped_bytes, chunk ? bytes : 0);
  return chunk;
}

bool kp_pool_refill(kp_arena *arena, size_t bytes) {
  kp_pool *pool = (kp_pool *)arena;
  if (!kp_lock_acquire(&lock)) {
    return false;
  }
  size_t largest = KP_MIN(KP_PEEK(cap_bytes) / 64, LARGEST_CHUNK_BYTES);
  // Chunks double only while room is plentiful: each of hundreds of threads leaves some unused.
  size_t growth = pool->mapped_bytes / (kp_pool_bytes() < KP_PEEK(cap_bytes) / 16 ? 1 : 8);
  size_t usual = KP_MAX(KP_MIN(growth, largest), FIRST_CHUNK_BYTES);
  size_t chunk_bytes = whole_grains(KP_MAX(bytes, usual));
  char *chunk = map_chunk(chunk_bytes, pool->use);
  kp_lock_release(&lock);
  if (chunk) {
    pool->mapped_bytes += chunk_bytes;
    arena->next = chunk;
    arena->end = chunk + chunk_bytes;
  }
  return chunk;
}

// The built-in buffer first, then the reserve. Past those, a report is worth more than the cap.
static bool refill_report(kp_arena *arena, size_t bytes) {
  mapping *next = report.reserve;
  if (report.reserve_in_use || !next || next->bytes - sizeof *next < bytes) {
    next = map_with_header(whole_grains(KP_MAX(bytes + sizeof *next, LARGEST_CHUNK_BYTES)));
    if (!next) {
      return false;
    }
    next->next = report.extra;
    report.extra = next;
  }
  report.reserve_in_use |= next == report.reserve;
  report.built_in_used = BUILT_IN_RESERVE_BYTES;
  arena->next = (char *)(next + 1);
  arena->end = (char *)next + next->bytes;
  return true;
}

kp_arena *kp_pool_borrow_reserve(void) {
  memset(report.built_in, 0, report.built_in_used);
  report.built_in_used = 0;
  report.reserve = __atomic_exchange_n(&reserve, NULL, __ATOMIC_ACQ_REL);
  report.arena = (kp_arena){.next = report.built_in,
                            .end = report.built_in + BUILT_IN_RESERVE_BYTES,
                            .refill = refill_report};
  return &report.arena;
}

void kp_pool_return_reserve(void) {
  if (!report.built_in_used) {
    report.built_in_used = (size_t)(report.arena.next - report.built_in);
  }
  for (mapping *next; report.extra; report.extra = next) {
    next = report.extra->next;
    unmap(report.extra);
  }
  if (report.reserve_in_use) {
    // Gives the pages back and leaves them zeroed. Locked pages refuse, and are cleared instead.
    size_t bytes = report.reserve->bytes;
    if (madvise(report.reserve, bytes, MADV_DONTNEED)) {
      memset(report.reserve, 0, bytes);
    }
    report.reserve->bytes = bytes;
    report.reserve_in_use = false;
  }
  mapping *none = NULL;
  if (!__atomic_compare_exchange_n(&reserve, &none, report.reserve, false, __ATOMIC_ACQ_REL,
                                   __ATOMIC_RELAXED)) {
    unmap(report.reserve); // A larger one has taken its place.
  }
}
