#include "common/json/members.h"

const kp_metric_key kp_timing_keys[] = {
    {"calls", KP_CALLS},
    {"total_ns", KP_TOTAL_NS},
    {"self_ns", KP_SELF_NS},
    {"min_ns", KP_MIN_NS},
    {"max_ns", KP_MAX_NS},
    {"stddev_ns", KP_STDDEV_NS},
    {"p50_ns", KP_P50_NS},
    {"p99_ns", KP_P99_NS},
    {"first_ns", KP_FIRST_NS},
    {"last_ns", KP_LAST_NS},
    {"sum_ns", KP_SUM_NS},
    {"m2", KP_M2},
    {"timed_calls", KP_TIMED_CALLS},
    {0},
};

const kp_metric_key kp_allocation_keys[] = {
    {"allocations", KP_ALLOCATIONS},
    {"allocated_bytes", KP_ALLOCATED_BYTES},
    {"peak_bytes", KP_PEAK_BYTES},
    {0},
};

const char *const kp_usage_keys[KP_USAGE_COUNT] = {"calls",      "wall_ns",   "cpu_ns",
                                                   "vmem_bytes", "rss_bytes", "pss_calls",
                                                   "pss_bytes",  "swap_bytes"};

const kp_spread_keys kp_spread_keys_ns = {"min_ns", "mean_ns", "max_ns", "stddev_ns"};
const kp_spread_keys kp_spread_keys_bytes = {"min_bytes", "mean_bytes", "max_bytes",
                                             "stddev_bytes"};
