#include "plugin/core/leaf.h"

#include "plugin/sys/warnings.h"

enum {
  // Less than the frames of the tool that lie between a leaf and one inside it.
  LEAST_NESTING_BYTES = 192,
  // Any further down, it is another stack, and the leaf's may be gone.
  NESTING_REACH_BYTES = 1 << 20,
};

// The canary may lie in a frame that has been left, and on another thread's stack.
__attribute__((no_sanitize_address, no_sanitize_thread)) bool
kp_leaf_is_alive(const kp_recorder *recorder) {
  const kp_open_leaf *leaf = &recorder->leaf;
  const volatile uint64_t *canary = KP_PEEK(leaf->canary);
  return canary && KP_PEEK(leaf->top) == KP_PEEK(recorder->top) &&
         KP_PEEK(leaf->next_id) == KP_PEEK(recorder->next_id) &&
         *canary == ~KP_PEEK(leaf->start_ticks);
}

bool kp_leaf_make_way(kp_recorder *recorder, uintptr_t stack_address) {
  kp_open_leaf *open = &recorder->leaf;
  uintptr_t below = open->stack_address - stack_address;
  if (below >= LEAST_NESTING_BYTES && below < NESTING_REACH_BYTES && kp_leaf_is_alive(recorder)) {
    return false;
  }
  KP_POKE(open->canary, NULL);
  if (open->node) {
    KP_BUMP(open->node->untimed_calls, 1);
  }
  return true;
}

kp_node *kp_leaf_add_node(kp_recorder *recorder, uint64_t key, const char *name) {
  kp_pause pause = kp_recorder_pause(recorder, kp_clock_ticks(), false);
  kp_node *node = kp_tree_add(&recorder->tree, recorder->top->node, key, "", 0);
  if (node) {
    node->name = name;
    kp_tree_publish(&recorder->tree, node);
  } else {
    kp_warn_out_of_memory();
    node = kp_tree_other(&recorder->tree, recorder->top->node, kp_key_kind(key));
  }
  kp_recorder_resume(pause);
  return node;
}
