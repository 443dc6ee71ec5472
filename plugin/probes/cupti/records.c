#include "plugin/probes/cupti/records.h"

#include "plugin/probes/cupti/activity.h"
#include "plugin/probes/cupti/library.h"

// One moment on both clocks. It is taken anew for each buffer, since CUPTI's is the time of day,
// which may be set.
typedef struct {
  uint64_t cupti_ns, ticks;
  double ticks_per_ns;
} clock_pair;

// Of a few tries, the one in which the two were read closest together.
static clock_pair read_clocks(void) {
  clock_pair pair = {.ticks_per_ns = 1 / kp_clock_ns_per_tick()};
  uint64_t least_spread = UINT64_MAX;
  for (int i = 0; i < 5; i++) {
    uint64_t ns = 0;
    uint64_t before = kp_clock_ticks();
    (void)kp_cupti.GetTimestamp(&ns);
    uint64_t spread = kp_clock_ticks() - before;
    if (spread < least_spread) {
      least_spread = spread;
      pair.cupti_ns = ns;
      pair.ticks = before + spread / 2;
    }
  }
  return pair;
}

// Between the start of the run and now, whatever has happened to the clocks.
static uint64_t ticks_at(const clock_pair *pair, uint64_t cupti_ns) {
  double ago = (double)kp_ticks_between(cupti_ns, pair->cupti_ns) * pair->ticks_per_ns;
  double run = (double)kp_ticks_between(kp_clock_origin_ticks(), pair->ticks);
  return pair->ticks - (uint64_t)KP_MIN(ago, run);
}

static void add(kp_activity_record record, const clock_pair *pair, uint64_t start_ns,
                uint64_t end_ns) {
  // A forced flush also delivers work that has started but not ended.
  record.is_timed = start_ns && end_ns >= start_ns;
  if (record.is_timed) {
    record.ns = end_ns - start_ns;
    record.start_ticks = ticks_at(pair, start_ns);
    record.end_ticks = ticks_at(pair, end_ns);
  }
  kp_activity_add(&record);
}

static void read_kernel(const kp_cupti_kernel *kernel, const clock_pair *pair) {
  add((kp_activity_record){.kind = kernel->graph ? KP_WORK_GRAPH_NODE : KP_WORK_KERNEL,
                           .symbol = kernel->name,
                           .device = kernel->device,
                           .stream = kernel->stream,
                           .correlation = kernel->correlation},
      pair, kernel->start_ns, kernel->end_ns);
}

// CUPTI tells CUDA arrays from other device memory, and kp does not.
static kp_work_kind direction_of(uint8_t copy_kind) {
  static const kp_work_kind directions[] = {
      KP_WORK_COPY,      KP_WORK_TO_DEVICE, KP_WORK_TO_HOST,     KP_WORK_TO_DEVICE,
      KP_WORK_TO_HOST,   KP_WORK_ON_DEVICE, KP_WORK_ON_DEVICE,   KP_WORK_ON_DEVICE,
      KP_WORK_ON_DEVICE, KP_WORK_ON_HOST,   KP_WORK_PEER_TO_PEER};
  return copy_kind < KP_COUNT(directions) ? directions[copy_kind] : KP_WORK_COPY;
}

static void read_transfer(const kp_cupti_transfer *transfer, const clock_pair *pair) {
  bool is_peer = transfer->kind == KP_CUPTI_PEER_MEMCPY;
  add((kp_activity_record){.kind = transfer->kind == KP_CUPTI_MEMSET
                                       ? KP_WORK_MEMSET
                                       : direction_of(transfer->copy_kind),
                           .device = transfer->device,
                           .stream = transfer->stream,
                           .correlation =
                               is_peer ? transfer->peer_correlation : transfer->correlation,
                           .bytes = transfer->bytes},
      pair, transfer->start_ns, transfer->end_ns);
}

void kp_cupti_read_records(uint8_t *buffer, size_t valid_bytes) {
  clock_pair pair = read_clocks();
  for (uint32_t *kind = NULL;
       valid_bytes && !kp_cupti.ActivityGetNextRecord(buffer, valid_bytes, &kind);) {
    if (*kind == KP_CUPTI_CONCURRENT_KERNEL) {
      read_kernel((const void *)kind, &pair);
    } else if (*kind == KP_CUPTI_MEMCPY || *kind == KP_CUPTI_MEMSET ||
               *kind == KP_CUPTI_PEER_MEMCPY) {
      read_transfer((const void *)kind, &pair);
    }
  }
}
