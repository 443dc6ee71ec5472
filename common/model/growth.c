#include "common/model/growth.h"

#include <math.h>

enum {
  FEWEST_POINTS = 6,
  LEAST_RSS_GROWTH_BYTES = 4 << 20,
  // Without a loop, anything shorter is more likely set-up than growth.
  LEAST_SPAN_NS = 50000000,
};

static double tracked_of(const kp_memory_point *point) {
  return point->tracked_bytes;
}

static double rss_of(const kp_memory_point *point) {
  return point->rss_bytes;
}

static kp_fit fit_line(kp_series series, double (*bytes_of)(const kp_memory_point *),
                       size_t fewest) {
  double n = 0;
  double mean_x = 0;
  double mean_y = 0;
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (const kp_memory_point *point = series.points; point < series.points + series.count;
       point++) {
    double y = bytes_of(point);
    if (!isnan(y)) {
      double dx = point->step - mean_x;
      double dy = y - mean_y;
      mean_x += dx / ++n;
      mean_y += dy / n;
      xx += dx * (point->step - mean_x);
      xy += dx * (y - mean_y);
      yy += dy * (y - mean_y);
    }
  }
  if (n < (double)fewest || xx <= 0) {
    return (kp_fit){NAN, NAN, false};
  }
  return (kp_fit){xy / xx, yy > 0 ? xy * xy / (xx * yy) : NAN, false};
}

static kp_fit fit_growth(kp_series series, double (*bytes_of)(const kp_memory_point *),
                         double least_bytes) {
  kp_fit fit = fit_line(series, bytes_of, FEWEST_POINTS);
  if (!(fit.r_squared >= 0.85)) {
    return fit;
  }
  size_t late_count = KP_MAX(series.count / 3, 3);
  kp_fit late =
      fit_line((kp_series){series.points + series.count - late_count, late_count}, bytes_of, 2);
  double steps = series.points[series.count - 1].step - series.points[0].step;
  fit.steady =
      fit.bytes_per_step * steps > least_bytes && late.bytes_per_step >= fit.bytes_per_step / 3;
  return fit;
}

// Without the first quarter; and in time, without the very end, where everything is freed.
static kp_series after_warm_up(kp_series series, bool in_time) {
  double last = series.count ? series.points[series.count - 1].step : 0;
  while (series.count && series.points[0].step <= last / 4) {
    series.points++;
    series.count--;
  }
  while (in_time && series.count && series.points[series.count - 1].step > 0.95 * last) {
    series.count--;
  }
  return series;
}

void kp_growth_fit(kp_growth *growth, kp_series series, const kp_name *loop, double own_bytes) {
  series = after_warm_up(series, !loop);
  growth->loop = loop;
  growth->points = (double)series.count;
  growth->start_ns = series.count ? series.points[0].time_ns : NAN;
  growth->end_ns = series.count ? series.points[series.count - 1].time_ns : NAN;
  double least_bytes = loop || growth->end_ns - growth->start_ns >= LEAST_SPAN_NS ? 0 : INFINITY;
  growth->tracked = fit_growth(series, tracked_of, least_bytes);
  growth->rss = fit_growth(series, rss_of, least_bytes + LEAST_RSS_GROWTH_BYTES + own_bytes);
}
