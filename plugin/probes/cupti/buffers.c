#include "plugin/probes/cupti/buffers.h"

#include "plugin/sys/clock.h"

enum {
  BUFFERS = 32,
  BUFFER_BYTES = 1 << 20,
  PAUSE_AT_LENT = 24,
  RESUME_AT_LENT = 12,
  FEWEST_RECORDS = 16,
  MOST_RECORDS = 1 << 14, // More than fit.
  FILLING_NS = 500000000,
};

static uint8_t *memory;
static uint32_t lent; // A bit for each buffer.
static size_t record_limit = FEWEST_RECORDS;
static uint64_t last_request_ns;

bool kp_cupti_buffers_init(kp_arena *arena) {
  memory = kp_arena_alloc_aligned(arena, (size_t)BUFFERS * BUFFER_BYTES, 8);
  return memory;
}

// CUPTI delivers only full buffers. So that a profile saved on the way is recent even if kernels
// are long, each is to hold what the last half second has brought.
static size_t next_record_limit(void) {
  uint64_t now = kp_clock_monotonic_ns();
  uint64_t last = __atomic_exchange_n(&last_request_ns, now, __ATOMIC_RELAXED);
  size_t limit = KP_PEEK(record_limit);
  size_t wanted = limit * FILLING_NS / KP_MAX(kp_ticks_between(last, now), 1);
  limit = KP_MIN(wanted, KP_MIN(4 * limit, MOST_RECORDS));
  limit = KP_MAX(limit, FEWEST_RECORDS);
  KP_POKE(record_limit, limit);
  return limit;
}

// The lowest free one, so that the pages of the others are never touched.
void kp_cupti_buffers_lend(uint8_t **buffer, size_t *bytes, size_t *most_records) {
  uint32_t before = KP_PEEK(lent);
  while (~before && !__atomic_compare_exchange_n(&lent, &before, before | (before + 1), false,
                                                 __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
  }
  *buffer = ~before ? memory + (size_t)__builtin_ctz(~before) * BUFFER_BYTES : NULL;
  *bytes = *buffer ? BUFFER_BYTES : 0;
  *most_records = next_record_limit();
}

void kp_cupti_buffers_take_back(const uint8_t *buffer) {
  size_t index = ((uintptr_t)buffer - (uintptr_t)memory) / BUFFER_BYTES;
  if (index < BUFFERS) { // A client that never subscribed may have lent CUPTI its own.
    __atomic_fetch_and(&lent, ~(1U << index), __ATOMIC_RELEASE);
  }
}

bool kp_cupti_buffers_are_scarce(bool is_paused) {
  return __builtin_popcount(KP_PEEK(lent)) >= (is_paused ? RESUME_AT_LENT + 1 : PAUSE_AT_LENT);
}
