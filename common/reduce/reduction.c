#include "common/reduce/reduction.h"

#include "common/base/scratch.h"
#include "common/model/merge.h"
#include "common/reduce/wire.h"

// Goes ahead of each parcel. The receiver answers whether it has room.
typedef struct {
  kp_verdict verdict;
  uint64_t bytes;
} envelope;

typedef struct {
  const kp_network *network;
  kp_verdict verdict;
  kp_scratch memory; // Of `total`.
  kp_scratch mail;   // Of one parcel at a time.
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
  require(r, !r->memory.arena.failed && !r->mail.arena.failed, KP_NO_MEMORY);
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
static void send_parcel(reduction *r, size_t peer, kp_parcel parcel) {
  check_memory(r);
  envelope ahead = {r->verdict, is_well(r) ? parcel.bytes : 0};
  char has_room = 0;
  if (!send_bytes(r, peer, &ahead, sizeof ahead) || !ahead.bytes ||
      !receive_bytes(r, peer, &has_room, 1)) {
    return;
  }
  for (size_t at = 0; has_room && at < parcel.bytes; at += KP_LARGEST_MESSAGE_BYTES) {
    send_bytes(r, peer, parcel.data + at, KP_MIN(parcel.bytes - at, KP_LARGEST_MESSAGE_BYTES));
  }
}

// The parcel lasts until the mail is next emptied. It is of use only if all is still well.
static kp_parcel receive_parcel(reduction *r, size_t peer) {
  envelope ahead = {0};
  kp_parcel parcel = {0};
  if (!receive_bytes(r, peer, &ahead, sizeof ahead)) {
    return parcel;
  }
  r->verdict = is_well(r) ? ahead.verdict : r->verdict;
  if (!ahead.bytes) {
    return parcel;
  }
  parcel =
      (kp_parcel){is_well(r) ? kp_arena_alloc(&r->mail.arena, ahead.bytes) : NULL, ahead.bytes};
  check_memory(r);
  char has_room = (char)(parcel.data != NULL);
  send_bytes(r, peer, &has_room, 1);
  for (size_t at = 0; has_room && at < parcel.bytes; at += KP_LARGEST_MESSAGE_BYTES) {
    receive_bytes(r, peer, parcel.data + at, KP_MIN(parcel.bytes - at, KP_LARGEST_MESSAGE_BYTES));
  }
  return parcel;
}

static void empty_mail(reduction *r) {
  check_memory(r);
  kp_scratch_release(&r->mail);
}

static void start_afresh(reduction *r) {
  check_memory(r);
  kp_scratch_release(&r->memory);
  kp_profile_init(&r->total, &r->memory.arena);
}

// A rank's children lie 1, 2, 4, ... above it, up to but not including its lowest set bit.
static bool has_child(const kp_network *network, size_t distance) {
  return !(network->rank & (2 * distance - 1)) && network->rank + distance < network->size;
}

static size_t parent_of(const kp_network *network) {
  return network->rank & (network->rank - 1);
}

// The farthest child goes first: it has the most ranks below it.
static kp_parcel pass_down(reduction *r, kp_parcel parcel) {
  const kp_network *network = r->network;
  if (network->rank) {
    parcel = receive_parcel(r, parent_of(network));
  }
  size_t distance = 1;
  while (has_child(network, distance)) {
    distance *= 2;
  }
  while (distance /= 2) {
    send_parcel(r, network->rank + distance, parcel);
  }
  return parcel;
}

static kp_parcel pack_if_well(reduction *r, kp_parcel (*pack)(kp_arena *, const kp_profile *)) {
  check_memory(r);
  kp_parcel parcel = is_well(r) ? pack(&r->mail.arena, &r->total) : (kp_parcel){0};
  check_memory(r);
  return parcel;
}

static void agree_on_rows(reduction *r, const kp_profile *own) {
  const kp_network *network = r->network;
  if (is_well(r)) {
    kp_profile_merge_rows(&r->total, own, false);
  }
  for (size_t distance = 1; has_child(network, distance); distance *= 2) {
    kp_parcel rows = receive_parcel(r, network->rank + distance);
    require(r, !is_well(r) || kp_wire_add_rows(&r->total, rows), KP_BAD_MESSAGE);
    empty_mail(r);
  }
  kp_parcel rows = pack_if_well(r, kp_wire_pack_rows);
  start_afresh(r);
  if (network->rank) {
    send_parcel(r, parent_of(network), rows);
    empty_mail(r);
  }
  rows = pass_down(r, rows);
  require(r, !is_well(r) || kp_wire_add_rows(&r->total, rows), KP_BAD_MESSAGE);
  empty_mail(r);
}

static void gather_figures(reduction *r, const kp_profile *own) {
  const kp_network *network = r->network;
  if (is_well(r)) {
    kp_profile_merge(&r->total, own);
  }
  for (size_t distance = 1; has_child(network, distance); distance *= 2) {
    check_memory(r);
    kp_parcel figures = receive_parcel(r, network->rank + distance);
    require(r, !is_well(r) || kp_wire_merge_figures(&r->total, figures, &r->mail.arena),
            KP_BAD_MESSAGE);
    empty_mail(r);
  }
  if (network->rank) {
    send_parcel(r, parent_of(network), pack_if_well(r, kp_wire_pack_figures));
  }
  empty_mail(r);
}

kp_verdict kp_reduce(const kp_network *network, const kp_profile *own, kp_publisher *publish,
                     void *context) {
  reduction r = {.network = network};
  kp_scratch_init(&r.memory);
  kp_scratch_init(&r.mail);
  kp_profile_init(&r.total, &r.memory.arena);
  require(&r, own, KP_NO_PROFILE);
  agree_on_rows(&r, own);
  gather_figures(&r, own);
  if (!network->rank && is_well(&r)) {
    kp_profile_order(&r.total);
    require(&r, publish(&r.total, context), KP_NOT_PUBLISHED);
  }
  kp_scratch_release(&r.memory);
  if (network->rank) {
    r.verdict = (kp_verdict){KP_REDUCED, 0}; // Rank 0 has heard of every failure, and decides.
  }
  pass_down(&r, (kp_parcel){0});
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
