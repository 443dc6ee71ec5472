#include "plugin/probes/hotspots/launches.h"

#include "common/base/hash.h"
#include "common/symbols/launch_line.h"
#include "plugin/sys/stacks/names.h"

#include <limits.h>

// An unnamed lambda's label with its line.
typedef struct {
  kp_link link;
  const kp_stack *stack;
  size_t label_bytes; // Without the line.
  char text[];
} placed_label;

static unsigned own_index;
static kp_lock lock;
static kp_pool pool = KP_POOL_FOR(KP_POOL_WORK);
static kp_index labels;

void kp_launches_start(unsigned probe_index) {
  own_index = probe_index;
  kp_stack_names_load();
}

kp_interest kp_launches_wants(const kp_node *node) {
  if (!kp_kind_is_kernel(kp_node_kind(node))) {
    return KP_NOT_WANTED;
  }
  return kp_name_may_be_several_lambdas(node->name) ? KP_RELABEL : KP_WANTED;
}

static const char *find(const kp_stack *stack, const char *label, size_t bytes, uint64_t hash) {
  const char *text = NULL;
  if (kp_lock_acquire(&lock)) {
    KP_EACH_WITH_HASH (const placed_label, known, &labels, hash) {
      if (known->stack == stack && known->label_bytes == bytes &&
          memcmp(known->text, label, bytes) == 0) {
        text = known->text;
      }
    }
    kp_lock_release(&lock);
  }
  return text;
}

static KP_COLD const char *add(const kp_stack *stack, const char *label, size_t bytes,
                               uint64_t hash) {
  KP_LOCAL_OUT(line, NAME_MAX + 48);
  kp_out_text(&line, KP_BEFORE_LAUNCH_LINE);
  kp_stack_write_launch_line(&line, stack);
  if (!kp_lock_acquire(&lock)) {
    return NULL;
  }
  placed_label *added = kp_arena_alloc(&pool.arena, sizeof *added + bytes + line.used + 1);
  if (added) {
    added->stack = stack;
    added->label_bytes = bytes;
    memcpy(mempcpy(added->text, label, bytes), line.data, line.used);
    kp_index_add(&labels, &pool.arena, &added->link, hash);
  }
  kp_lock_release(&lock);
  return added ? added->text : NULL;
}

const char *kp_launches_relabel(const char *label) {
  const kp_stack *stack = kp_stack_capture();
  size_t bytes = strlen(label);
  uint64_t hash = kp_hash_bytes(label, bytes, (uintptr_t)stack);
  const char *text = find(stack, label, bytes, hash);
  text = text || !stack ? text : add(stack, label, bytes, hash);
  return text ? text : KP_OTHER;
}

// Later launches take the hot path.
bool kp_launches_begin(const kp_call *call) {
  if (!kp_node_is_shared(call->node)) {
    const kp_stack *stack = kp_stack_capture();
    kp_probe_add_node_data(call, own_index, &stack, sizeof(kp_stack *));
    kp_probe_set_wanted(call->node, own_index, false);
  }
  return false;
}

const kp_stack *kp_launches_stack(const kp_node *node) {
  const kp_stack *const *stack = kp_probe_node_data(node, own_index);
  return stack ? *stack : NULL;
}
