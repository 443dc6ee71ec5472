// How a kernel's calls change over the run: its very first call, and its pace early and late.
// Nothing is added to a call. Now and then, the tick notes the sums of the timers that matter.
#include "plugin/core/probe.h"
#include "plugin/options/options.h"

#include <math.h>

enum {
  POINTS = 32,
  FEWEST_SPANS = 3,     // In a quarter, so that their median passes over one with a stall.
  RUN_PER_KERNEL = 200, // A kernel with less of the run is not followed.
  RUN_PER_TICK = 64,
  SHORTEST_WAIT_NS = 1000000,
  WAIT_PER_NODE_NS = 20000, // Which keeps a walk over them all to about 0.1% of the run.
  SHORTEST_FIRST_CALL_NS = 1000000,
};

// A timer's sums.
typedef struct {
  uint64_t calls, ticks;
} point;

// Written by the node's thread. A report may find it half changed, and checks the order.
typedef struct {
  uint64_t count;
  point points[POINTS];
} history;

static unsigned own_index;

static bool start(unsigned index) {
  own_index = index;
  return true;
}

static void put_point(point *to, point from) {
  KP_POKE(to->calls, from.calls);
  KP_POKE(to->ticks, from.ticks);
}

// The point between the closest neighbours goes, so the spans stay about equal in calls.
static void thin_out(history *h) {
  point *points = h->points;
  size_t spare = 1;
  for (size_t i = 2; i + 1 < POINTS; i++) {
    if (points[i + 1].calls - points[i - 1].calls <
        points[spare + 1].calls - points[spare - 1].calls) {
      spare = i;
    }
  }
  for (; spare + 1 < POINTS; spare++) {
    put_point(&points[spare], points[spare + 1]);
  }
  KP_POKE(h->count, POINTS - 1);
}

static void follow(const kp_recorder *recorder, const kp_node *node) {
  history *h = kp_probe_node_data(node, own_index);
  if (!h) {
    kp_call call = {.recorder = recorder, .node = node, .kind = kp_node_kind(node)};
    h = kp_probe_add_node_data(&call, own_index, &(history){1, {{1, node->timer.first_ticks}}},
                               sizeof *h);
  }
  point now = {kp_timer_calls(&node->timer), node->timer.total_ticks};
  if (h && now.calls > h->points[h->count - 1].calls) {
    if (h->count == POINTS) {
      thin_out(h);
    }
    put_point(&h->points[h->count], now);
    KP_BUMP(h->count, 1);
  }
}

static uint64_t tick(const kp_recorder *recorder, uint64_t now) {
  uint64_t *due_ticks = kp_probe_thread_data(recorder, own_index);
  if (now < *due_ticks) {
    return *due_ticks;
  }
  uint64_t run_ticks = kp_ticks_between(kp_window_clamp(0), kp_window_clamp(now));
  for (const kp_node *node = recorder->tree.root.next_created; node; node = node->next_created) {
    if (kp_kind_is_kernel(kp_node_kind(node)) && !kp_node_is_shared(node) &&
        kp_timer_calls(&node->timer) > 1 && node->timer.total_ticks >= run_ticks / RUN_PER_KERNEL) {
      follow(recorder, node);
    }
  }
  double wait_ns = (double)KP_MAX(SHORTEST_WAIT_NS, WAIT_PER_NODE_NS * recorder->tree.count);
  return *due_ticks = now + KP_MAX(run_ticks / RUN_PER_TICK,
                                   (uint64_t)(wait_ns / kp_clock_rough_ns_per_tick));
}

// The median of the mean durations, in ticks, of the spans whose middles lie between two calls.
// NaN if there are too few.
static double pace_of(const point *points, size_t count, double from_call, double to_call) {
  double means[POINTS];
  size_t used = 0;
  for (size_t i = 1; i < count; i++) {
    double calls = (double)(points[i].calls - points[i - 1].calls);
    double middle = (double)points[i].calls - calls / 2;
    if (middle >= from_call && middle <= to_call) {
      double mean = (double)(points[i].ticks - points[i - 1].ticks) / calls;
      size_t place = used++;
      for (; place && means[place - 1] > mean; place--) {
        means[place] = means[place - 1];
      }
      means[place] = mean;
    }
  }
  return used < FEWEST_SPANS ? NAN : (means[(used - 1) / 2] + means[used / 2]) / 2;
}

static void add_trend(kp_collection *c, const kp_node *node, const history *h,
                      const double *metrics) {
  point points[POINTS];
  size_t count = 0;
  for (size_t i = 0; i < KP_PEEK(h->count); i++) {
    point next = {KP_PEEK(h->points[i].calls), KP_PEEK(h->points[i].ticks)};
    if (!count || (next.calls > points[count - 1].calls && next.ticks >= points[count - 1].ticks)) {
      points[count++] = next;
    }
  }
  double timed = metrics[KP_TIMED_CALLS];
  double early_ticks = pace_of(points, count, 1, timed / 4 + 1);
  double late_ticks = pace_of(points, count, timed - timed / 4, timed);
  kp_trend *trend =
      isnan(early_ticks + late_ticks)
          ? NULL
          : KP_LIST_ROW(kp_trend, &c->profile->trends, c->profile->arena, node->row->name);
  if (trend) {
    double calls = metrics[KP_CALLS] - 1;
    trend->calls += calls;
    trend->total_ns +=
        metrics[KP_TOTAL_NS] - kp_ticks_to_ns(KP_PEEK(node->timer.first_ticks), c->ns_per_tick);
    trend->early_ns += round(early_ticks * c->ns_per_tick * calls);
    trend->late_ns += round(late_ticks * c->ns_per_tick * calls);
  }
}

static void add_first_call(kp_collection *c, const kp_node *node, const double *metrics) {
  kp_profile *profile = c->profile;
  double ns = kp_ticks_to_ns(KP_PEEK(node->timer.first_ticks), c->ns_per_tick);
  if (ns < fmax(SHORTEST_FIRST_CALL_NS, profile->run.wall_ns / RUN_PER_KERNEL)) {
    return;
  }
  kp_first_call *first =
      KP_LIST_ROW(kp_first_call, &profile->first_calls, profile->arena, node->row->name);
  if (first && (first->calls == 0 || metrics[KP_FIRST_NS] < first->first_ns)) {
    first->calls = 1;
    first->total_ns = ns;
    first->first_ns = metrics[KP_FIRST_NS];
  }
}

static void collect_node(kp_collection *c, const kp_node *node, bool is_open, double *metrics) {
  (void)is_open;
  if (!node->row || !kp_kind_is_kernel(kp_node_kind(node)) || kp_node_is_shared(node)) {
    return;
  }
  const history *h = kp_probe_node_data(node, own_index);
  if (h) {
    add_trend(c, node, h, metrics);
  }
  // The first call in a window is not the kernel's first.
  if (!kp_options.start.text) {
    add_first_call(c, node, metrics);
  }
}

static bool was_not_first(const void *first, const void *unused) {
  (void)unused;
  return ((const kp_first_call *)first)->calls == 0;
}

// A path's first call may have come after the kernel's first on another path or thread.
static void collect(kp_collection *c) {
  kp_profile *profile = c->profile;
  for (const kp_row *row = kp_tree_next(&profile->rows.root); row; row = kp_tree_next(row)) {
    KP_EACH (kp_first_call, first, profile->first_calls.rows) {
      if (first->key.kernel == row->name && kp_kind_is_kernel(row->kind) &&
          row->metrics[KP_FIRST_NS] < first->first_ns) {
        first->calls = 0;
      }
    }
  }
  kp_list_remove(&profile->first_calls, was_not_first, NULL);
}

const kp_probe kp_trends_probe = {
    .start = start, .tick = tick, .collect_node = collect_node, .collect = collect};
