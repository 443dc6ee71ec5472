#include "plugin/probes/chain/relay.h"

#include "plugin/core/sections.h"
#include "plugin/sys/warnings.h"

// Keys for calls that have no id of this tool's, and for sections. No recorder's ids reach them.
#define FIRST_SPARE_KEY UINT64_C(0xfe6b710000000000)
#define FIRST_SECTION_KEY UINT64_C(0xfe6b700100000000)

// An end may come on any thread, so all share one table. A link's hash is the caller's id.
typedef struct kp_translation {
  kp_link link;
  uint64_t next_tools_id;
  bool was_passed_on;
} translation;

static kp_lock lock;
static kp_pool pool = KP_POOL_FOR(KP_POOL_WORK);
static kp_index translations;
static kp_link *spare;
static uint64_t next_spare_key = FIRST_SPARE_KEY;
static bool ran_short; // From then on, an id that is not in the table may be this tool's.

static translation *new_translation(void) {
  translation *added = NULL;
  if (kp_lock_acquire(&lock)) {
    added = spare ? (translation *)spare : kp_arena_alloc(&pool.arena, sizeof *added);
    spare = spare ? spare->next_in_bucket : NULL;
    kp_lock_release(&lock);
  }
  if (!added) {
    KP_POKE(ran_short, true);
    kp_warn(KP_WARN_CHAIN, "there is no memory for the next tool's ids, so it misses some events.");
  }
  return added;
}

static void remember(translation *added, uint64_t key, uint64_t next_tools_id, bool was_passed_on) {
  *added = (translation){.next_tools_id = next_tools_id, .was_passed_on = was_passed_on};
  if (kp_lock_acquire(&lock)) {
    kp_index_add(&translations, &pool.arena, &added->link, key);
    kp_lock_release(&lock);
  }
}

// An id that it does not know came from elsewhere, and goes on as it is.
static translation translate(uint64_t key, uint64_t id, bool is_last) {
  translation result = {.next_tools_id = id, .was_passed_on = !KP_PEEK(ran_short)};
  if (!kp_lock_acquire(&lock)) {
    return (translation){0};
  }
  translation *found = kp_index_skip_to(*kp_index_bucket(&translations, key), key);
  result = found ? *found : result;
  if (found && is_last) {
    kp_index_remove(&translations, &found->link);
    found->link.next_in_bucket = spare;
    spare = &found->link;
  }
  kp_lock_release(&lock);
  return result;
}

kp_relay kp_relay_of_begin(kp_kind kind, const char *label, uint32_t device_id) {
  kp_relay relay = {.kind = kind, .label = label, .device_id = device_id};
  if (kind != KP_REGION) {
    relay.pairing = new_translation();
    relay.is_settled = !relay.pairing;
  }
  return relay;
}

void kp_relay_pass_on(const kp_recorder *recorder, kp_relay *relay) {
  if (!relay || relay->is_settled) {
    return;
  }
  relay->is_settled = relay->was_passed_on = true;
  if (relay->kind == KP_REGION && relay->is_end) {
    KP_RELAY(recorder, kp_next_tool.pop, ());
  } else if (relay->kind == KP_REGION) {
    KP_RELAY(recorder, kp_next_tool.push, (relay->label));
  } else if (relay->is_end) {
    KP_RELAY(recorder, kp_next_tool.end[relay->kind], (relay->id));
  } else {
    KP_RELAY(recorder, kp_next_tool.begin[relay->kind],
             (relay->label, relay->device_id, &relay->id));
  }
}

void kp_relay_finish_begin(const kp_recorder *recorder, kp_relay *relay, uint64_t *id) {
  kp_relay_pass_on(recorder, relay);
  if (relay->pairing) {
    *id = *id == KP_IGNORED_ID ? __atomic_fetch_add(&next_spare_key, 1, __ATOMIC_RELAXED) : *id;
    remember(relay->pairing, *id, relay->id, relay->was_passed_on);
  }
}

kp_relay kp_relay_of_end(kp_kind kind, uint64_t *id) {
  if (kind == KP_REGION) {
    return (kp_relay){.kind = kind, .is_end = true};
  }
  translation found = translate(*id, *id, true);
  *id = *id >= FIRST_SPARE_KEY && *id < KP_PEEK(next_spare_key) ? KP_IGNORED_ID : *id;
  return (kp_relay){
      .kind = kind, .is_end = true, .is_settled = !found.was_passed_on, .id = found.next_tools_id};
}

void kp_relay_create_section(const kp_recorder *recorder, const char *label, uint32_t id) {
  translation *added = kp_next_tool.is_loaded && id != KP_NO_SECTION ? new_translation() : NULL;
  if (added) {
    uint32_t its_id = 0;
    KP_RELAY(recorder, kp_next_tool.create_section, (label, &its_id));
    remember(added, FIRST_SECTION_KEY + id, its_id, true);
  }
}

void kp_relay_section(const kp_recorder *recorder, void (*callback)(uint32_t), uint32_t id,
                      bool is_last) {
  if (kp_next_tool.is_loaded && id != KP_NO_SECTION) {
    translation found = translate(FIRST_SECTION_KEY + id, id, is_last);
    if (found.was_passed_on) {
      KP_RELAY(recorder, callback, ((uint32_t)found.next_tools_id));
    }
  }
}

void kp_relay_after_fork(void) {
  if (KP_PEEK(lock.holder)) {
    kp_next_tool = (kp_next_tool_table){0}; // The table may be half-way through a change.
  }
}

static bool start(unsigned index) {
  (void)index;
  return kp_next_tool.is_loaded;
}

// Sections and copies are passed on by their callbacks.
static kp_interest wants(const kp_node *node) {
  return kp_node_kind(node) == KP_SECTION || kp_node_kind(node) == KP_COPY ? KP_NOT_WANTED
                                                                           : KP_WANTED;
}

// As Kokkos would for it, whether or not the call is timed.
static bool fences(const kp_call *call) {
  const kp_next_tool_table *tool = &kp_next_tool;
  kp_kind kind = call->kind;
  if (kind == KP_REGION) {
    return tool->wants_fences && (tool->push || tool->pop);
  }
  return tool->wants_fences && kp_kind_is_kernel(kind) && (tool->begin[kind] || tool->end[kind]);
}

static void pass_on(const kp_call *call) {
  kp_relay_pass_on(call->recorder, call->from_entry);
}

static bool begin(const kp_call *call) {
  pass_on(call);
  return true;
}

const kp_probe kp_chain_probe = {
    .start = start, .wants = wants, .fences = fences, .begin = begin, .end = pass_on};
