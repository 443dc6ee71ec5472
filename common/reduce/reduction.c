#include "common/reduce/reduction.h"

#include "common/base/scratch.h"
#include "common/model/merge.h"
#include "common/reduce/wire.h"

// Goes ahead of each message. The receiver answers whether it has room.
typedef struct {
  kp_verdict verdict;
  uint64_t bytes;
} message_header;

typedef struct {
  const kp_network *network;
  kp_verdict verdict;
  kp_scratch memory;  // Of `total`.
  kp_scratch passing; // Of one message at a time.
  kp_profile total;
} reduction;

static bool is_well(const reduction *r) {
  return r->verdict.result == KP_REDUCED;
}

static void require(reduction *r, bool condition, kp_reduction_result otherwise) {
  if (!condition && is_well(r)) {
    r->verdict = (kp_verdict){otherwise, (uint32_t)r->network->rank};
  }
}

static void check_memory(reduction *r) {
  require(r, !r->memory.arena.failed && !r->passing.arena.failed, KP_NO_MEMORY);
}

static bool send_bytes(reduction *r, size_t peer, const void *data, size_t bytes) {
  bool sent = r->network->send(r->network->context, peer, data, bytes);
  require(r, sent, KP_NO_CONNECTION);
  return sent;
}

static bool receive_bytes(reduction *r, size_t peer, void *data, size_t bytes) {
  bool received = r->network->receive(r->network->context, peer, data, bytes);
  require(r, received, KP_NO_CONNECTION);
  return received;
}

// After a failure only the verdict goes.
static void send_message(reduction *r, size_t peer, kp_message message) {
  check_memory(r);
  message_header ahead = {r->verdict, is_well(r) ? message.bytes : 0};
  char has_room = 0;
  if (!send_bytes(r, peer, &ahead, sizeof ahead) || !ahead.bytes ||
      !receive_bytes(r, peer, &has_room, 1)) {
    return;
  }
  for (size_t at = 0; has_room && at < message.bytes; at += KP_LARGEST_MESSAGE_BYTES) {
    send_bytes(r, peer, message.data + at, KP_MIN(message.bytes - at, KP_LARGEST_MESSAGE_BYTES));
  }
}

// The message lies in `passing`. It is of use only if all is still well.
static kp_message receive_message(reduction *r, size_t peer) {
  message_header ahead = {0};
  kp_message message = {0};
  if (!receive_bytes(r, peer, &ahead, sizeof ahead)) {
    return message;
  }
  r->verdict = is_well(r) ? ahead.verdict : r->verdict;
  if (!ahead.bytes) {
    return message;
  }
  message =
      (kp_message){is_well(r) ? kp_arena_alloc(&r->passing.arena, ahead.bytes) : NULL, ahead.bytes};
  check_memory(r);
  char has_room = (char)(message.data != NULL);
  send_bytes(r, peer, &has_room, 1);
  for (size_t at = 0; has_room && at < message.bytes; at += KP_LARGEST_MESSAGE_BYTES) {
    receive_bytes(r, peer, message.data + at, KP_MIN(message.bytes - at, KP_LARGEST_MESSAGE_BYTES));
  }
  return message;
}

// A rank's children lie 1, 2, 4, ... above it, up to but not including its lowest set bit.
static bool has_child(const kp_network *network, size_t distance) {
  return !(network->rank & (2 * distance - 1)) && network->rank + distance < network->size;
}

static size_t parent_of(const kp_network *network) {
  return network->rank & (network->rank - 1);
}

static void merge_child(reduction *r, size_t child) {
  kp_message message = receive_message(r, child);
  kp_profile other;
  kp_profile_init(&other, &r->passing.arena);
  bool understood = is_well(r) && kp_wire_unpack(&other, message);
  check_memory(r);
  require(r, understood, KP_BAD_MESSAGE);
  if (is_well(r)) {
    kp_profile_merge(&r->total, &other);
  }
  check_memory(r);
  kp_scratch_release(&r->passing);
}

kp_verdict kp_reduce(const kp_network *network, const kp_profile *own, kp_publisher *publish,
                     void *context) {
  reduction r = {.network = network};
  kp_scratch_init(&r.memory);
  kp_scratch_init(&r.passing);
  kp_profile_init(&r.total, &r.memory.arena);
  require(&r, own, KP_NO_PROFILE);
  if (own) {
    kp_profile_merge(&r.total, own);
  }
  check_memory(&r);
  size_t distance = 1;
  for (; has_child(network, distance); distance *= 2) {
    merge_child(&r, network->rank + distance);
  }
  if (network->rank) {
    send_message(&r, parent_of(network),
                 is_well(&r) ? kp_wire_pack(&r.passing.arena, &r.total) : (kp_message){0});
  } else if (is_well(&r)) {
    kp_profile_order(&r.total);
    require(&r, publish(&r.total, context), KP_NOT_PUBLISHED);
  }
  kp_scratch_release(&r.memory);
  kp_scratch_release(&r.passing);
  if (network->rank) {
    r.verdict = (kp_verdict){KP_REDUCED, 0}; // Rank 0 has heard of every failure, and decides.
    receive_message(&r, parent_of(network));
  }
  // The farthest child goes first: it has the most ranks below it.
  while (distance /= 2) {
    send_message(&r, network->rank + distance, (kp_message){0});
  }
  return r.verdict;
}

const char *kp_verdict_words(kp_verdict verdict) {
  static const char *const words[] = {
      [KP_REDUCED] = "did its part",
      [KP_NO_PROFILE] = "had no profile",
      [KP_NO_MEMORY] = "ran out of memory",
      [KP_BAD_MESSAGE] = "got figures that do not fit its own, as from another version of kp",
      [KP_NO_CONNECTION] = "got an error from MPI",
      [KP_NOT_PUBLISHED] = "could not write the profile",
  };
  return words[KP_MIN(verdict.result, KP_NOT_PUBLISHED)];
}
