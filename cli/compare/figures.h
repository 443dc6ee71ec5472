// A study's times, speed-ups and losses. For a row, NULL stands for the whole run.
#pragma once

#include "cli/compare/study.h"

typedef struct {
  const char *key, *heading;
  size_t offset; // In kp_rows.
} kp_study_table;

// Kernels, regions and MPI calls. A NULL key ends them.
extern const kp_study_table kp_study_tables[];

// Of kp_study_row, the largest share of any run first.
static inline kp_sequence *kp_study_rows(const kp_study *study, const kp_study_table *table) {
  return (kp_sequence *)((const char *)&study->all.rows + table->offset);
}

// Whether it is a hundredth of some run. The others get no colour.
static inline bool kp_study_row_matters(const kp_study_row *row) {
  return row->weight >= 0.01;
}

// NaN where there is nothing to compare.
typedef struct {
  double ns, least_ns, most_ns; // The median of the repeats, and their range.
  double speedup, efficiency;
} kp_scaling;

kp_scaling kp_setup_scaling(const kp_study *study, const kp_setup *setup, const kp_study_row *row);
// The same for one run, against the median of its baseline.
kp_scaling kp_run_scaling(const kp_study *study, const kp_study_run *run, const kp_study_row *row);

// A part of the wall time, or with a `kernel` that one's part of KP_IN_KERNELS. These are of the
// median run, so that they add up.
double kp_setup_part_ns(const kp_setup *setup, kp_wall_part part, const kp_study_row *kernel);
// What it takes beyond the ideal: the baseline's, divided by the ideal speed-up.
double kp_setup_loss_ns(const kp_setup *setup, kp_wall_part part, const kp_study_row *kernel);
double kp_setup_whole_loss_ns(const kp_setup *setup);

// "serial code". NULL for a part that no run has.
const char *kp_wall_part_title(const kp_study *study, kp_wall_part part);

// Blank for NaN.
kp_figure kp_figure_speedup(double speedup);                           // 1.92x
kp_figure kp_figure_efficiency(double part);                           // 96%
kp_figure kp_figure_spread(const kp_setup *setup, kp_scaling scaling); // +/-1.2%

static inline kp_figure kp_figure_loss(double ns) {
  return kp_figure_change(kp_figure_ns, round(ns) + 0.0); // The addition makes -0 into 0.
}

static inline const char *kp_study_loss_heading(const kp_study *study) {
  return study->scales ? "Lost against the ideal" : "Change from the baseline";
}

// The first line of any output: "6 runs of cg, by threads: strong scaling".
void kp_study_describe(kp_out *out, const kp_study *study);
// A sentence on what the tables of rows hold.
void kp_study_describe_cells(kp_out *out, const kp_study *study);
