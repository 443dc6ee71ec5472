#include "plugin/host/usage.h"

#include <math.h>
#include <sys/resource.h>
#include <time.h>

double kp_usage_cpu_ns(void) {
  struct timespec used;
  return clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used)
             ? NAN
             : (double)used.tv_sec * 1e9 + (double)used.tv_nsec;
}

double kp_usage_involuntary_switches(void) {
  struct rusage usage;
  return getrusage(RUSAGE_SELF, &usage) ? NAN : (double)usage.ru_nivcsw;
}
