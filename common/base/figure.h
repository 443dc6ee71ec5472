// Numbers as people read them. NaN stands for "not measured" and reads "n/a".
#pragma once

#include <stdbool.h>

// Returned by value, so that `kp_figure_ns(x).text` can stand in an argument list.
typedef struct {
  char text[32];
} kp_figure;

kp_figure kp_figure_ns(double ns);       // 848 us
kp_figure kp_figure_bytes(double bytes); // 19.8 MiB
kp_figure kp_figure_count(double count); // 2,309
kp_figure kp_figure_fixed(double value, unsigned decimals);
kp_figure kp_figure_percent(double part, double whole); // 67.3
kp_figure kp_figure_joined(const char *before, const char *text, const char *after);
// Marks an estimate: ~2.04 s
kp_figure kp_figure_about(kp_figure figure, bool estimated);
// Gives a rise its sign: +2.04 s
kp_figure kp_figure_change(kp_figure (*figure)(double), double change);

static inline kp_figure kp_figure_if(bool wanted, kp_figure figure) {
  return wanted ? figure : (kp_figure){""};
}

static inline const char *kp_plural(double count) {
  return count == 1 ? "" : "s";
}
