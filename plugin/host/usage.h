// What the process has used so far. A reading that the system does not give is NaN.
#pragma once

double kp_usage_cpu_ns(void);
double kp_usage_involuntary_switches(void);
