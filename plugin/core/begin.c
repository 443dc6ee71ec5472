// Opening a call when the hot path does not apply.
#include "common/base/escape.h"
#include "plugin/core/fence.h"
#include "plugin/core/parking.h"
#include "plugin/probes/chain/relay.h"
#include "plugin/probes/usage.h"
#include "plugin/sys/warnings.h"

typedef struct {
  kp_begin begin;
  size_t label_bytes;
  const kp_place *to, *from; // Of a copy.
  uint64_t bytes;
} call;

static KP_COLD kp_node *add_node(kp_recorder *recorder, const call *c) {
  kp_node *parent = recorder->top->node;
  kp_node *node = NULL;
  uint64_t since = kp_clock_ticks();
  if (recorder->top->depth >= KP_MAX_DEPTH) {
    kp_warn(KP_WARN_DEPTH_LIMIT,
            "events nest more than %d deep at \"%s\"; deeper ones are counted under " KP_OTHER
            ". Is a popRegion missing?",
            KP_MAX_DEPTH, kp_excerpt_of(c->to ? c->to->label : c->begin.label).text);
  } else if (c->label_bytes > KP_MAX_NAME_BYTES) {
    kp_warn_of_long_name(c->to ? c->to->label : c->begin.label);
  } else {
    node = c->begin.label
               ? kp_tree_add(&recorder->tree, parent, c->begin.key, c->begin.label, c->label_bytes)
               : NULL;
    if (!node) {
      kp_warn_out_of_memory();
    }
  }
  kp_recorder_pause_since(recorder, since);
  return node;
}

KP_INLINE kp_node *look_up(kp_recorder *recorder, uint64_t key, const char *label,
                           size_t label_bytes) {
  kp_node *node = *recorder->guess;
  if (node && node->key == key && kp_node_has_label(node, label, label_bytes)) {
    return node;
  }
  node = kp_tree_find(&recorder->tree, recorder->top->node, key, label, label_bytes);
  if (node && !(node->duties & KP_DUTY_HIDE)) {
    *recorder->guess = node;
    // A program that missed this guess is likely to need a cold node for the next one.
    __builtin_prefetch(node->last_gap);
    __builtin_prefetch(node->next_guess);
    __builtin_prefetch(node->next_guess ? kp_node_label(node->next_guess) : NULL);
  }
  return node;
}

// NULL past a limit.
static kp_node *find_node(kp_recorder *recorder, const call *c) {
  kp_node *node =
      c->begin.label ? look_up(recorder, c->begin.key, c->begin.label, c->label_bytes) : NULL;
  if (!node) {
    node = add_node(recorder, c);
    *recorder->guess = node && !(node->duties & KP_DUTY_HIDE) ? node : *recorder->guess;
  }
  return node;
}

// The last resort stands at the top of the tree, where nesting in itself would count twice.
static bool is_open(const kp_recorder *recorder, const kp_node *node) {
  for (const kp_frame *frame = recorder->top; frame->depth; frame--) {
    if (frame->node == node) {
      return true;
    }
  }
  return false;
}

static KP_COLD void count_without_frame(kp_recorder *recorder, kp_node *node, const call *c) {
  KP_BUMP(node->untimed_calls, 1);
  KP_BUMP(node->copied_bytes, c->bytes);
  if (c->begin.id) {
    *c->begin.id = KP_IGNORED_ID;
  } else {
    recorder->frameless[kp_node_kind(node)]++;
    recorder->detours++;
    recorder->top->duties |= KP_DUTY_CAREFUL;
  }
}

static bool copy_is_traced(const call *c) {
  return (kp_traced_events & KP_LOG_COPIES) &&
         (kp_trace_matches(c->to->label) || kp_trace_matches(c->from->label));
}

// The fence comes before the line, so that the last line of a hung run names the right kernel.
static uint64_t do_duties(kp_recorder *recorder, kp_frame *frame, const call *c) {
  kp_node *node = frame->node;
  if (frame->duties & KP_ANY_FENCE) {
    kp_fence_for(recorder, node, NULL);
  }
  uint64_t now = kp_clock_ticks();
  if (frame->duties & KP_DUTY_TRACE) {
    if (c->to) {
      kp_trace_copy(&recorder->tracer, c->to, c->from, c->bytes);
    } else {
      kp_trace_begin(&recorder->tracer, kp_node_kind(node),
                     kp_node_is_other(node) ? c->begin.label : node->name, frame->id);
    }
    recorder->tracer.depth++;
    now = kp_recorder_pause_since(recorder, now);
  }
  if (c->begin.relay && !c->begin.relay->is_settled) {
    kp_relay_pass_on(recorder, c->begin.relay);
    now = kp_clock_ticks();
  }
  if (frame->duties & KP_DUTY_SNAPSHOT) {
    if (!kp_snapshot_begin(&recorder->tree, node, now)) {
      frame->duties &= ~(uint32_t)KP_DUTY_SNAPSHOT;
    }
    now = kp_recorder_pause_since(recorder, now);
  }
  return now;
}

// Without memory for a sampler, every call is timed.
static uint32_t sample(kp_recorder *recorder, kp_node *node, uint32_t duties) {
  if (!node->sampler) {
    KP_POKE(node->sampler, kp_arena_alloc(&recorder->tree.work.arena, sizeof(kp_sampler)));
  }
  if (!node->sampler) {
    return duties & ~(uint32_t)KP_DUTY_SAMPLE;
  }
  return kp_sampler_takes(node->sampler, node->name, recorder->number << 32 | node->index)
             ? duties
             : KP_DUTY_PASSED_OVER |
                   (duties & ~(uint32_t)(KP_DUTY_SAMPLE | KP_DUTY_FENCE | KP_DUTY_SNAPSHOT));
}

static void leave_out(kp_recorder *recorder, kp_relay *relay) {
  KP_BUMP(recorder->filtered_launches, 1);
  if (relay) {
    relay->is_settled = true;
  }
}

static void begin_call(kp_recorder *recorder, const call *c) {
  kp_kind kind = kp_key_kind(c->begin.key);
  if ((recorder->open_kernels | recorder->detours) && kind != KP_FENCE && kind != KP_REGION) {
    kp_stack_retire_dead(recorder, (uintptr_t)c->begin.id);
  }
  kp_node *node = find_node(recorder, c);
  uint32_t duties =
      node ? node->duties : kp_duties_of(kind, (uint32_t)c->begin.key, c->to ? "" : c->begin.label);
  if (duties & KP_DUTY_HIDE) {
    *c->begin.id = KP_IGNORED_ID;
    return;
  }
  if (duties & KP_DUTY_FILTERED) {
    leave_out(recorder, c->begin.relay);
  }
  if (!node) {
    node = kp_tree_other(&recorder->tree, recorder->top->node, kind);
    duties |= node->parent != recorder->top->node && is_open(recorder, node) ? KP_DUTY_UNTIMED : 0;
    duties |= KP_DUTY_CAREFUL;
  }
  if (c->to) {
    duties |= copy_is_traced(c) ? KP_DUTY_TRACE : 0;
  }
  if (recorder->frameless[kind] || !kp_stack_make_room(recorder, kind)) {
    count_without_frame(recorder, node, c);
    return;
  }
  kp_frame *outer = recorder->top;
  if (node->unconfirmed) {
    outer->serial = outer->duties & KP_DUTY_CHILDREN ? outer->serial : ++recorder->serials;
    outer->duties |= KP_DUTY_CHILDREN;
    node->began_in = outer->serial;
  }
  recorder->detours += kind == KP_COPY;
  kp_frame *frame = kp_recorder_prepare(recorder, node, kind, c->begin.id);
  frame->duties = duties & KP_DUTY_SAMPLE ? sample(recorder, node, duties) : duties;
  frame->bytes = c->bytes;
  kp_recorder_open(recorder, frame, duties ? do_duties(recorder, frame, c) : kp_clock_ticks());
}

// A wrong guess, a label that is not aligned, or the trace is all that keeps most calls off the
// hot path.
static bool begin_plainly(kp_recorder *recorder, const kp_begin *begin, size_t label_bytes) {
  if (!kp_recorder_is_at_ease(recorder) || kp_node_kind(recorder->top->node) != KP_REGION) {
    return false;
  }
  kp_node *node = look_up(recorder, begin->key, begin->label, label_bytes);
  if (!node || (node->duties & ~(uint32_t)KP_DUTY_TRACE)) {
    return false;
  }
  kp_frame *frame = kp_recorder_prepare(recorder, node, kp_node_kind(node), begin->id);
  frame->duties = node->duties;
  uint64_t now = kp_clock_ticks();
  if (frame->duties) {
    kp_trace_begin(&recorder->tracer, kp_node_kind(node), node->name, frame->id);
    recorder->tracer.depth++;
    now = kp_recorder_pause_since(recorder, now);
  }
  kp_recorder_open(recorder, frame, now);
  return true;
}

void kp_recorder_begin(kp_recorder *recorder, const kp_begin *begin) {
  size_t label_bytes = strlen(begin->label);
  if (KP_UNLIKELY(recorder->is_calling_out)) {
    if (begin->id) {
      *begin->id = KP_IGNORED_ID;
    }
  } else if (!begin_plainly(recorder, begin, label_bytes)) {
    begin_call(recorder, &(call){.begin = *begin, .label_bytes = label_bytes});
  }
}

void kp_recorder_begin_copy(kp_recorder *recorder, const kp_place *to, const kp_place *from,
                            uint64_t bytes) {
  if (recorder->is_calling_out) {
    return;
  }
  const char *parts[] = {to->space, to->label, from->space, from->label};
  call c = {.begin.key = kp_node_key(KP_COPY, 0), .to = to, .from = from, .bytes = bytes};
  for (size_t i = 0; i < KP_COUNT(parts); i++) {
    c.label_bytes += strlen(parts[i]) + 1;
  }
  if (c.label_bytes <= KP_MAX_NAME_BYTES &&
      kp_buffer_fit(&recorder->copy_label, &recorder->tree.work.arena, c.label_bytes)) {
    char *at = recorder->copy_label.data;
    for (size_t i = 0; i < KP_COUNT(parts); i++) {
      at = stpcpy(at, parts[i]) + 1;
    }
    c.begin.label = recorder->copy_label.data;
  }
  begin_call(recorder, &c);
}

static bool is_span(const kp_node *node) {
  return kp_node_kind(node) == KP_REGION || kp_node_kind(node) == KP_COPY;
}

void kp_recorder_fence_spans(kp_recorder *recorder) {
  recorder->fences_spans = true;
  for (kp_node *node = recorder->tree.root.next_created; node; node = node->next_created) {
    node->duties |= is_span(node) && !kp_node_is_other(node) ? kp_duties_of_spans() : 0;
  }
  for (kp_frame *frame = recorder->top; frame->depth; frame--) {
    frame->duties |=
        is_span(frame->node) && !(frame->duties & KP_DUTY_PASSED_OVER) ? KP_DUTY_FENCE : 0;
  }
}
