#include "plugin/sys/usage_budget.h"

#include "plugin/sys/clock.h"

static uint64_t spent_ticks;

bool kp_budget_allows(kp_urgency urgency, double cost_ns, uint64_t now) {
  double run_ns = kp_clock_rough_ns(kp_ticks_between(kp_clock_origin_ticks(), now));
  // A little is held back, because the cost of a reading is known only afterwards.
  double limit_ns = urgency == KP_BUDGET_PRESSING ? 9e6 + 0.009 * run_ns : 1e6 + 0.002 * run_ns;
  return kp_clock_rough_ns(KP_PEEK(spent_ticks)) + cost_ns <= limit_ns;
}

// Far more than expected means that the thread was preempted, which is no cost of the reading.
// Charging it would end all measuring on a busy machine.
void kp_budget_spend(uint64_t since, double expected_ns) {
  uint64_t most_ticks = (uint64_t)((500000 + 4 * expected_ns) / kp_clock_rough_ns_per_tick);
  uint64_t ticks = kp_ticks_between(since, kp_clock_ticks());
  __atomic_fetch_add(&spent_ticks, KP_MIN(ticks, most_ticks), __ATOMIC_RELAXED);
}
