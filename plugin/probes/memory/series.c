#include "plugin/probes/memory/series.h"

#include "common/naming/type_name.h"
#include "plugin/options/options.h"
#include "plugin/probes/memory/ledger.h"
#include "plugin/sys/usage.h"
#include "plugin/sys/usage_budget.h"

#include <math.h>

enum {
  POINTS = 64,
  MOST_LOOPS = 64,
  FEWEST_ITERATIONS = 8,
  FIRST_INTERVAL_NS = 1000000,
  RSS_COST_NS = 10000,
  RSS_SPACING_NS = 200000, // A reading sooner than this after the last one matters less.
};

// Until a report converts them, the points' times are in ticks.
typedef struct kp_loop {
  struct kp_loop *next;
  const kp_node *node;
  uint64_t stride; // Calls, or ticks, from one point to the next.
  size_t count;
  kp_memory_point points[POINTS];
} kp_loop;

static kp_lock lock;
static kp_pool pool = KP_POOL_FOR(KP_POOL_WORK);
static kp_loop in_time;
static uint64_t next_point_ticks;
static size_t loop_count;
static uint64_t last_rss_ticks;

void kp_series_start(void) {
  in_time.stride = (uint64_t)(FIRST_INTERVAL_NS / kp_clock_rough_ns_per_tick);
  next_point_ticks = kp_clock_origin_ticks() + in_time.stride;
}

static double rss_if_affordable(uint64_t now) {
  bool crowded = kp_clock_rough_ns(kp_ticks_between(last_rss_ticks, now)) < RSS_SPACING_NS;
  if (kp_options.snapshot == KP_SNAPSHOT_OFF ||
      (kp_options.snapshot == KP_SNAPSHOT_AUTO &&
       !kp_budget_allows(crowded ? KP_BUDGET_ROUTINE : KP_BUDGET_PRESSING, RSS_COST_NS, now))) {
    return NAN;
  }
  double vmem_bytes;
  double rss_bytes;
  kp_usage_rss(&vmem_bytes, &rss_bytes);
  last_rss_ticks = now;
  kp_budget_spend(now, RSS_COST_NS);
  return rss_bytes;
}

// With the lock held.
static void add_point(kp_loop *loop, uint64_t step, uint64_t now) {
  loop->points[loop->count++] =
      (kp_memory_point){(double)step, (double)kp_ticks_between(kp_clock_origin_ticks(), now),
                        (double)KP_PEEK(kp_ledger.live_bytes), rss_if_affordable(now)};
  if (loop->count == POINTS) {
    for (size_t i = 0; i < POINTS / 2; i++) {
      loop->points[i] = loop->points[2 * i + 1];
    }
    loop->count = POINTS / 2;
    loop->stride *= 2;
  }
}

uint64_t kp_series_tick(uint64_t now) {
  // A thread that finds another one adding a point has no need to wait.
  if (now >= KP_PEEK(next_point_ticks) && kp_lock_acquire_within(&lock, 0)) {
    if (now >= next_point_ticks) {
      add_point(&in_time, 0, now);
      // Events may be far apart, so the interval also keeps up with the length of the run.
      uint64_t run_ticks = kp_ticks_between(kp_clock_origin_ticks(), now);
      KP_POKE(next_point_ticks, now + KP_MAX(in_time.stride, run_ticks / POINTS));
      KP_POKE(kp_ledger.recent_ticks, now);
    }
    kp_lock_release(&lock);
  }
  return KP_PEEK(next_point_ticks);
}

// As in Kokkos::sort and KokkosBlas::axpy. Their calls are no iterations of the program's.
static bool is_of_kokkos(const char *name) {
  const char *end = name;
  while (kp_is_letter(*end)) {
    end++;
  }
  return kp_starts_with(name, "Kokkos") && kp_starts_with(end, "::");
}

bool kp_series_may_be_loop(const kp_node *node) {
  const kp_node *parent = node->parent;
  return kp_node_kind(node) == KP_REGION && !is_of_kokkos(node->name) &&
         (!parent->parent ||
          (parent->notable_call && !kp_timer_calls(&parent->timer) && !parent->outside_calls));
}

// With the lock held.
static kp_loop *loop_of(const kp_node *node) {
  kp_loop *loop = &in_time;
  while (loop->next && loop->next->node != node) {
    loop = loop->next;
  }
  if (!loop->next && loop_count < MOST_LOOPS) {
    loop->next = kp_arena_alloc(&pool.arena, sizeof *loop);
    if (loop->next) {
      loop->next->node = node;
      loop->next->stride = 1;
      loop_count++;
    }
  }
  return loop->next;
}

// A region inside one that repeats is part of that loop's body.
static bool is_outermost_loop(const kp_node *node, uint64_t ended_calls) {
  for (const kp_node *outer = node->parent; outer->parent; outer = outer->parent) {
    if (kp_node_calls(outer) > ended_calls) {
      return false;
    }
  }
  return true;
}

void kp_series_add_loop_point(const kp_node *node, uint64_t now) {
  uint64_t calls = node->notable_call;
  kp_probe_await_call(node, 0);
  if (is_outermost_loop(node, 0) && kp_lock_acquire(&lock)) {
    kp_loop *loop = loop_of(node);
    if (loop) {
      add_point(loop, calls, now);
      kp_probe_await_call(node, calls + loop->stride);
    }
    kp_lock_release(&lock);
  }
}

// Leaves room for one more point.
static kp_series copy_of(kp_profile *profile, const kp_loop *loop, double ns_per_tick) {
  kp_series series = {kp_arena_alloc(profile->arena, sizeof(kp_memory_point) * (POINTS + 1)), 0};
  for (; series.points && series.count < KP_MIN(loop->count, POINTS); series.count++) {
    kp_memory_point *point = &series.points[series.count];
    *point = loop->points[series.count];
    point->time_ns = floor(point->time_ns * ns_per_tick);
    point->step = loop == &in_time ? point->time_ns / 1e9 : point->step;
  }
  return series;
}

// NULL if the loop is not one to fit.
static const double *metrics_of(const kp_loop *loop) {
  bool fits = loop->node && loop->node->row && is_outermost_loop(loop->node, 1) &&
              loop->count + 1 >= FEWEST_ITERATIONS;
  return fits ? loop->node->row->metrics : NULL;
}

// A loop that another follows, with more iterations and a good part of its time, was set-up.
static bool is_set_up(const double *metrics) {
  for (const kp_loop *loop = in_time.next; loop; loop = loop->next) {
    const double *later = metrics_of(loop);
    if (later && later[KP_FIRST_NS] >= metrics[KP_LAST_NS] && later[KP_CALLS] > metrics[KP_CALLS] &&
        later[KP_TOTAL_NS] >= metrics[KP_TOTAL_NS] / 4) {
      return true;
    }
  }
  return false;
}

static const kp_loop *busiest_loop(void) {
  const kp_loop *busiest = NULL;
  double most_ns = -1;
  for (const kp_loop *loop = in_time.next; loop; loop = loop->next) {
    const double *metrics = metrics_of(loop);
    if (metrics && metrics[KP_TOTAL_NS] > most_ns && !is_set_up(metrics)) {
      busiest = loop;
      most_ns = metrics[KP_TOTAL_NS];
    }
  }
  return busiest;
}

void kp_series_collect(kp_profile *profile, double ns_per_tick) {
  bool locked = kp_lock_acquire_within(&lock, KP_REPORT_PATIENCE_MS);
  profile->memory_series = copy_of(profile, &in_time, ns_per_tick);
  const kp_loop *loop = busiest_loop();
  kp_series iterations = loop ? copy_of(profile, loop, ns_per_tick) : (kp_series){0};
  if (locked) {
    kp_lock_release(&lock);
  }
  double own_bytes = (double)kp_pool_mapped_bytes();
  kp_growth *growth = &profile->growth;
  kp_growth_fit(growth, profile->memory_series, NULL, own_bytes);
  if (loop) {
    kp_growth by_loop = {0};
    kp_growth_fit(&by_loop, iterations, loop->node->row->name, own_bytes);
    // A loop that was over early says nothing about the rest of the run.
    bool misses_growth = (growth->tracked.steady || growth->rss.steady) &&
                         !(by_loop.tracked.steady || by_loop.rss.steady) &&
                         by_loop.end_ns < kp_run_whole_ns(&profile->run) / 2;
    *growth = misses_growth ? *growth : by_loop;
  }
  kp_series *series = &profile->memory_series;
  if (series->points) {
    double whole_ns = kp_run_whole_ns(&profile->run);
    kp_memory_point last = {whole_ns / 1e9, whole_ns, (double)KP_PEEK(kp_ledger.live_bytes), NAN};
    double vmem_bytes;
    kp_usage_rss(&vmem_bytes, &last.rss_bytes);
    series->points[series->count++] = last;
  }
}
