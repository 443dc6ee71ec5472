#include "common/base/scratch.h"

#include "common/base/compiler.h"

#include <sys/mman.h>

enum {
  FIRST_CHUNK_BYTES = 64 << 10,
  LARGEST_USUAL_BYTES = 4 << 20,
};

typedef struct kp_scratch_chunk {
  struct kp_scratch_chunk *earlier;
  size_t bytes;
} chunk;

static bool refill(kp_arena *arena, size_t bytes) {
  kp_scratch *scratch = (kp_scratch *)arena;
  size_t usual =
      scratch->chunks ? KP_MIN(2 * scratch->chunks->bytes, LARGEST_USUAL_BYTES) : FIRST_CHUNK_BYTES;
  bytes = KP_MAX(bytes + sizeof(chunk), usual);
  chunk *added = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (added == MAP_FAILED) {
    return false;
  }
  *added = (chunk){scratch->chunks, bytes};
  scratch->chunks = added;
  arena->next = (char *)(added + 1);
  arena->end = (char *)added + bytes;
  return true;
}

void kp_scratch_init(kp_scratch *scratch) {
  *scratch = (kp_scratch){.arena.refill = refill};
}

void kp_scratch_release(kp_scratch *scratch) {
  for (chunk *next = scratch->chunks; next;) {
    chunk unmapped = *next;
    munmap(next, unmapped.bytes);
    next = unmapped.earlier;
  }
  kp_scratch_init(scratch);
}
