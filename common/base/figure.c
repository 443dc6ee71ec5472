#include "common/base/figure.h"

#include "common/base/out.h"

#include <math.h>

static const kp_figure not_measured = {"n/a"};

kp_figure kp_figure_fixed(double value, unsigned decimals) {
  if (!isfinite(value)) {
    return not_measured;
  }
  kp_figure figure;
  kp_out out = kp_out_over(figure.text, sizeof figure.text);
  kp_out_fixed(&out, value, decimals);
  kp_out_string(&out);
  return figure;
}

kp_figure kp_figure_joined(const char *before, const char *text, const char *after) {
  kp_figure figure;
  kp_out out = kp_out_over(figure.text, sizeof figure.text);
  kp_out_format(&out, "%s%s%s", before, text, after);
  kp_out_string(&out);
  return figure;
}

// Three significant digits, in the first unit that keeps the number under 1000.
static kp_figure scaled(double value, double step, const char *const *units, size_t unit_count) {
  if (!isfinite(value)) {
    return not_measured;
  }
  size_t unit = 0;
  for (; fabs(value) >= 999.5 && unit + 1 < unit_count; unit++) {
    value /= step;
  }
  unsigned decimals = 0;
  if (unit > 0 && fabs(value) < 99.95) {
    decimals = fabs(value) < 9.995 ? 2 : 1;
  }
  return kp_figure_joined(kp_figure_fixed(value, decimals).text, " ", units[unit]);
}

kp_figure kp_figure_ns(double ns) {
  static const char *const units[] = {"ns", "us", "ms", "s"};
  return scaled(ns, 1000, units, KP_COUNT(units));
}

kp_figure kp_figure_bytes(double bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  return scaled(bytes, 1024, units, KP_COUNT(units));
}

kp_figure kp_figure_count(double count) {
  kp_figure plain = kp_figure_fixed(count, 0);
  size_t sign = plain.text[0] == '-';
  if (!kp_is_digit(plain.text[sign])) {
    return plain;
  }
  kp_figure figure;
  kp_out out = kp_out_over(figure.text, sizeof figure.text);
  size_t digits = strlen(plain.text);
  for (size_t i = 0; i < digits; i++) {
    if (i > sign && (digits - i) % 3 == 0) {
      kp_out_char(&out, ',');
    }
    kp_out_char(&out, plain.text[i]);
  }
  kp_out_string(&out);
  return figure;
}

kp_figure kp_figure_percent(double part, double whole) {
  return whole > 0 ? kp_figure_fixed(100 * part / whole, 1) : not_measured;
}

static kp_figure marked(const char *sign, kp_figure figure) {
  return kp_figure_joined(strcmp(figure.text, not_measured.text) != 0 ? sign : "", figure.text, "");
}

kp_figure kp_figure_about(kp_figure figure, bool estimated) {
  return estimated ? marked("~", figure) : figure;
}

kp_figure kp_figure_change(kp_figure (*figure)(double), double change) {
  return change > 0 ? marked("+", figure(change)) : figure(change);
}
