// The plots of a study's page, as SVG and as boxes.
#include "cli/compare/page.h"

// In the units of the viewBox, which a phone shows at about a pixel each.
enum {
  WIDTH = 360,
  HEIGHT = 250,
  LEFT = 44,
  RIGHT = WIDTH - 16,
  TOP = 10,
  BOTTOM = HEIGHT - 38,
  LEAST_TICK_GAP = 28,
  MOST_TICKS = 7,
};

static const char *const kernel_colours[KP_COLOURED_KERNELS] = {"k0", "k1", "k2", "k3"};

// Cores and speed-ups are on logarithmic scales, so that the ideal is a straight line.
typedef struct {
  kp_out *out;
  const kp_study *study;
  const kp_setup *base;
  bool of_efficiency;
  double fewest_cores, most_cores, low, high;
  const kp_study_row *kernels[KP_COLOURED_KERNELS];
  size_t kernel_count;
} plot;

static double value_of(const plot *p, const kp_setup *setup, const kp_study_row *row) {
  kp_scaling scaling = kp_setup_scaling(p->study, setup, row);
  return setup->base != p->base ? NAN : p->of_efficiency ? scaling.efficiency : scaling.speedup;
}

static double ideal_at(const plot *p, double cores) {
  return p->of_efficiency || p->study->weak ? 1 : cores / kp_setup_cores(p->base);
}

static double x_of(const plot *p, double cores) {
  return LEFT +
         (RIGHT - LEFT) * log2(cores / p->fewest_cores) / log2(p->most_cores / p->fewest_cores);
}

static double y_of(const plot *p, double value) {
  value = fmin(fmax(value, p->low), p->high);
  double part = p->of_efficiency ? value / p->high : log2(value / p->low) / log2(p->high / p->low);
  return BOTTOM - (BOTTOM - TOP) * part;
}

static kp_figure at(double coordinate) {
  return kp_figure_fixed(coordinate, 1);
}

static void put_line(const plot *p, const char *style, const double from[2], const double to[2]) {
  kp_out_format(p->out, "<path class=\"%s\" d=\"M%s %sL%s %s\"/>", style, at(from[0]).text,
                at(from[1]).text, at(to[0]).text, at(to[1]).text);
}

static void put_label(const plot *p, const char *anchor, double x, double y, const char *text) {
  kp_out_format(p->out, "<text x=\"%s\" y=\"%s\" text-anchor=\"%s\">%s</text>", at(x).text,
                at(y).text, anchor, text);
}

static void find_range(plot *p) {
  double low = ideal_at(p, p->fewest_cores);
  double high = ideal_at(p, p->most_cores);
  KP_EACH (const kp_setup, setup, p->study->setups) {
    for (size_t i = 0; i <= p->kernel_count; i++) {
      double value = value_of(p, setup, i ? p->kernels[i - 1] : NULL);
      low = fmin(low, value);
      high = fmax(high, value);
    }
  }
  p->low = p->of_efficiency ? 0 : exp2(floor(log2(fmax(low, 1e-6))));
  p->high = p->of_efficiency ? ceil(high * 4 - 1e-9) / 4 : exp2(ceil(log2(fmax(high, 2 * p->low))));
}

static void put_axes(const plot *p) {
  size_t steps = (size_t)fmin(p->of_efficiency ? p->high * 4 : log2(p->high / p->low), 1e9);
  for (size_t i = 0; i <= steps; i += steps / MOST_TICKS + 1) {
    double value = p->of_efficiency ? (double)i / 4 : p->low * exp2((double)i);
    double y = y_of(p, value);
    put_line(p, "grid", (double[]){LEFT, y}, (double[]){RIGHT, y});
    kp_figure ratio = value < 1 ? kp_figure_joined("1/", kp_figure_fixed(1 / value, 0).text, "")
                                : kp_figure_joined("", kp_figure_fixed(value, 0).text, "x");
    put_label(p, "end", LEFT - 7, y + 4,
              (p->of_efficiency ? kp_figure_efficiency(value) : ratio).text);
  }
  double last_x = -INFINITY;
  bool threads_vary = false;
  bool ranks_vary = false;
  KP_EACH (const kp_setup, setup, p->study->setups) {
    threads_vary |= setup->base == p->base && setup->threads != p->base->threads;
    ranks_vary |= setup->base == p->base && setup->ranks != p->base->ranks;
  }
  KP_EACH (const kp_setup, setup, p->study->setups) {
    double x = x_of(p, kp_setup_cores(setup));
    if (setup->base == p->base && x - last_x >= LEAST_TICK_GAP &&
        (x == RIGHT || x <= RIGHT - LEAST_TICK_GAP)) {
      double count = (threads_vary ? setup->threads : 1) * (ranks_vary ? setup->ranks : 1);
      put_line(p, "grid", (double[]){x, TOP}, (double[]){x, BOTTOM});
      put_label(p, "middle", x, BOTTOM + 16, kp_figure_count(count).text);
      last_x = x;
    }
  }
  put_label(p, "middle", (LEFT + RIGHT) / 2.0, HEIGHT - 4,
            !ranks_vary    ? "threads"
            : threads_vary ? "ranks x threads"
                           : "ranks");
}

static void put_point(const plot *p, const kp_setup *setup, const kp_study_row *row, double value) {
  kp_scaling scaling = kp_setup_scaling(p->study, setup, row);
  double x = x_of(p, kp_setup_cores(setup));
  if (!row && scaling.least_ns > 0 && scaling.least_ns < scaling.most_ns) {
    put_line(p, "range", (double[]){x, y_of(p, value * scaling.ns / scaling.least_ns)},
             (double[]){x, y_of(p, value * scaling.ns / scaling.most_ns)});
  }
  kp_out_format(p->out, "<circle cx=\"%s\" cy=\"%s\" r=\"%s\"%s><title>", at(x).text,
                at(y_of(p, value)).text, row ? "2.5" : "3.5",
                setup->marks ? " class=\"marked\"" : "");
  kp_html_put(p->out, "", row ? row->title : "Whole run", ", ");
  kp_html_put(p->out, "", setup->title, ": ");
  kp_out_format(p->out, "%s, speed-up %s, efficiency %s</title></circle>",
                kp_figure_ns(scaling.ns).text, kp_figure_speedup(scaling.speedup).text,
                kp_figure_efficiency(scaling.efficiency).text);
}

static void put_curve(const plot *p, const char *colour, const kp_study_row *row) {
  kp_out_format(p->out, "<g class=\"%s\"><polyline points=\"", colour);
  KP_EACH (const kp_setup, setup, p->study->setups) {
    double value = value_of(p, setup, row);
    if (!isnan(value) && setup->series == p->base->series) {
      kp_out_format(p->out, "%s,%s ", at(x_of(p, kp_setup_cores(setup))).text,
                    at(y_of(p, value)).text);
    }
  }
  kp_out_text(p->out, "\"/>");
  KP_EACH (const kp_setup, setup, p->study->setups) {
    double value = value_of(p, setup, row);
    if (!isnan(value)) {
      put_point(p, setup, row, value);
    }
  }
  kp_out_text(p->out, "</g>\n");
}

static void put_plot(plot *p, bool of_efficiency) {
  const char *title = of_efficiency ? "Efficiency" : "Speed-up";
  p->of_efficiency = of_efficiency;
  find_range(p);
  kp_out_format(p->out,
                "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 %d %d\" role=\"img\" "
                "aria-label=\"%s against the ideal\">\n",
                title, WIDTH, HEIGHT, title);
  put_axes(p);
  put_line(p, "ideal", (double[]){LEFT, y_of(p, ideal_at(p, p->fewest_cores))},
           (double[]){RIGHT, y_of(p, ideal_at(p, p->most_cores))});
  for (size_t i = 0; i < p->kernel_count; i++) {
    put_curve(p, kernel_colours[i], p->kernels[i]);
  }
  put_curve(p, "whole", NULL);
  kp_out_text(p->out, "</svg></figure>\n");
}

// One item of a legend.
static void put_key(kp_out *out, const char *colour, const char *text) {
  kp_out_format(out, "<li><i class=\"%s\">", colour);
  kp_html_put(out, "</i>", text, "</li>");
}

static size_t first_kernels(const kp_study *study, const kp_study_row **kernels) {
  size_t count = 0;
  KP_EACH (const kp_study_row, kernel, study->all.rows.kernels) {
    if (count < KP_COLOURED_KERNELS && kp_study_row_matters(kernel)) {
      kernels[count++] = kernel;
    }
  }
  return count;
}

void kp_page_write_plots(kp_out *out, const kp_study *study, const kp_setup *base) {
  plot p = {out, study, base, .fewest_cores = INFINITY};
  unsigned marks = 0;
  KP_EACH (const kp_setup, setup, study->setups) {
    if (setup->base == base) {
      p.fewest_cores = fmin(p.fewest_cores, kp_setup_cores(setup));
      p.most_cores = fmax(p.most_cores, kp_setup_cores(setup));
      marks |= setup->marks;
    }
  }
  if (p.most_cores <= p.fewest_cores) {
    return;
  }
  p.kernel_count = first_kernels(study, p.kernels);
  kp_html_put(out, "<section><h2>Scaling from ", base->title, "</h2><ul class=\"legend\">");
  put_key(out, "whole", "Whole run");
  put_key(out, "dashed", "Ideal");
  for (size_t i = 0; i < p.kernel_count; i++) {
    put_key(out, kernel_colours[i], p.kernels[i]->title);
  }
  if (marks) {
    put_key(out, "hollow", "Has a marked run");
  }
  kp_out_text(out, "</ul><div class=\"plots\">\n");
  put_plot(&p, false);
  put_plot(&p, true);
  kp_out_text(out, "</div></section>\n");
}

static void put_segment(kp_out *out, const char *colour, const char *title, double ns,
                        double full_ns) {
  if (ns >= full_ns / 2000 && ns > 0) {
    kp_out_format(out, "<i class=\"%s\" style=\"width:%s%%\" title=\"", colour,
                  kp_figure_fixed(100 * ns / full_ns, 2).text);
    kp_html_put(out, "", title, ": ");
    kp_out_format(out, "%s\"></i>", kp_figure_ns(ns).text);
  }
}

// A setup that was cut short has no ideal of its own, but its bar must be to the same scale.
static double weight_of(const kp_study *study, const kp_setup *setup) {
  return study->scales && !study->weak ? kp_setup_cores(setup) : 1;
}

void kp_page_write_bars(kp_out *out, const kp_study *study) {
  static const char *const colours[KP_WALL_PARTS] = {"others", "serial", "mpi", "imbalance"};
  const kp_study_row *kernels[KP_COLOURED_KERNELS];
  size_t count = first_kernels(study, kernels);
  kp_out_format(out, "<section><h2>Where the time goes</h2><p>%s</p><ul class=\"legend\">",
                !study->scales ? "Each bar is a wall time."
                : study->weak ? "Each bar is a wall time. With ideal scaling, all are equally long."
                              : "Each bar is the wall time multiplied by the cores. With ideal "
                                "scaling all are equally long, so what grows is what limits it.");
  for (size_t i = 0; i < count; i++) {
    put_key(out, kernel_colours[i], kernels[i]->title);
  }
  bool has_others = count ? kernels[count - 1]->entry.next : study->all.rows.kernels.first;
  const char *titles[KP_WALL_PARTS] = {!has_others ? NULL : count ? "other kernels" : "kernels"};
  for (kp_wall_part part = 0; part < KP_WALL_PARTS; part++) {
    titles[part] = part == KP_IN_KERNELS ? titles[part] : kp_wall_part_title(study, part);
    if (titles[part]) {
      put_key(out, colours[part], titles[part]);
    }
  }
  kp_out_text(out, "</ul><div class=\"bars\">\n");
  double longest = 1;
  KP_EACH (const kp_setup, setup, study->setups) {
    longest = fmax(longest, kp_setup_scaling(study, setup, NULL).ns * weight_of(study, setup));
  }
  KP_EACH (const kp_setup, setup, study->setups) {
    double full_ns = longest / weight_of(study, setup);
    kp_html_put(out, "<span>", setup->title, setup->whole_count ? "" : " <em>cut short</em>");
    kp_out_text(out, "</span><div>");
    double shown_ns = 0;
    for (size_t i = 0; i < count; i++) {
      double ns = kp_setup_part_ns(setup, KP_IN_KERNELS, kernels[i]);
      put_segment(out, kernel_colours[i], kernels[i]->title, ns, full_ns);
      shown_ns += ns;
    }
    for (kp_wall_part part = 0; part < KP_WALL_PARTS; part++) {
      double ns = kp_setup_part_ns(setup, part, NULL) - (part == KP_IN_KERNELS ? shown_ns : 0);
      put_segment(out, colours[part], titles[part] ? titles[part] : "", ns, full_ns);
    }
    kp_out_format(out, "</div><b>%s</b>\n",
                  kp_figure_ns(kp_setup_scaling(study, setup, NULL).ns).text);
  }
  kp_out_text(out, "</div></section>\n");
}
