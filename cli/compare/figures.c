#include "cli/compare/figures.h"

#include "cli/diff/pairs.h"
#include "common/model/activity.h"

#include <stdlib.h>

const kp_study_table kp_study_tables[] = {
    {"kernels", "Kernels", offsetof(kp_rows, kernels)},
    {"regions", "Regions", offsetof(kp_rows, regions)},
    {"mpi", "MPI calls", offsetof(kp_rows, mpi)},
    {0},
};

// On the slowest rank. NaN if the run lacks the row.
static double time_of(const kp_study_run *run, const kp_study_row *row) {
  return row ? kp_compared_ns(row->of_run[run->index]) : run->profile->run.wall_ns;
}

static int compare_times(const void *a, const void *b) {
  double difference = *(const double *)a - *(const double *)b;
  return (difference > 0) - (difference < 0);
}

static kp_scaling times_of(const kp_study *study, const kp_setup *setup, const kp_study_row *row) {
  double *times = study->room;
  size_t count = 0;
  for (const kp_study_run *run = setup ? setup->runs : NULL; run; run = run->next_repeat) {
    times[count] = time_of(run, row);
    count += kp_run_counts(run) && !isnan(times[count]);
  }
  if (!count) {
    return (kp_scaling){NAN, NAN, NAN, NAN, NAN};
  }
  qsort(times, count, sizeof *times, compare_times);
  return (kp_scaling){(times[(count - 1) / 2] + times[count / 2]) / 2, times[0], times[count - 1],
                      NAN, NAN};
}

static kp_scaling against_base(const kp_study *study, const kp_setup *setup,
                               const kp_study_row *row, kp_scaling scaling) {
  double base_ns = times_of(study, setup->base, row).ns;
  scaling.speedup = base_ns > 0 && scaling.ns > 0 ? base_ns / scaling.ns : NAN;
  scaling.efficiency = study->scales ? scaling.speedup / setup->ideal : NAN;
  return scaling;
}

kp_scaling kp_setup_scaling(const kp_study *study, const kp_setup *setup, const kp_study_row *row) {
  return against_base(study, setup, row, times_of(study, setup, row));
}

kp_scaling kp_run_scaling(const kp_study *study, const kp_study_run *run, const kp_study_row *row) {
  double ns = time_of(run, row);
  kp_scaling alone = {ns, ns, ns, NAN, NAN};
  return kp_run_is_cut_short(run) ? alone : against_base(study, run->setup, row, alone);
}

double kp_setup_part_ns(const kp_setup *setup, kp_wall_part part, const kp_study_row *kernel) {
  double sum_ns = 0;
  for (size_t i = 0; i < KP_COUNT(setup->middle); i++) {
    const kp_study_run *run = setup->middle[i];
    sum_ns += kernel ? kernel->part_ns[run->index] : run->parts_ns[part];
  }
  return sum_ns / 2;
}

double kp_setup_loss_ns(const kp_setup *setup, kp_wall_part part, const kp_study_row *kernel) {
  return setup->base ? kp_setup_part_ns(setup, part, kernel) -
                           kp_setup_part_ns(setup->base, part, kernel) / setup->ideal
                     : NAN;
}

double kp_setup_whole_loss_ns(const kp_setup *setup) {
  double ns = 0;
  for (kp_wall_part part = 0; part < KP_WALL_PARTS; part++) {
    ns += kp_setup_loss_ns(setup, part, NULL);
  }
  return ns;
}

const char *kp_wall_part_title(const kp_study *study, kp_wall_part part) {
  const char *const titles[KP_WALL_PARTS] = {"kernels", study->scales ? "serial code" : "host code",
                                             "MPI", "imbalance"};
  KP_EACH (const kp_study_run, run, study->runs) {
    if (run->parts_ns[part] > 0) {
      return titles[part];
    }
  }
  return NULL;
}

kp_figure kp_figure_speedup(double speedup) {
  unsigned decimals = speedup < 0.0995 ? 3 : speedup < 9.995 ? 2 : speedup < 99.95 ? 1 : 0;
  return kp_figure_if(!isnan(speedup),
                      kp_figure_joined("", kp_figure_fixed(speedup, decimals).text, "x"));
}

kp_figure kp_figure_efficiency(double part) {
  return kp_figure_if(!isnan(part), kp_figure_joined("", kp_figure_fixed(100 * part, 0).text, "%"));
}

// Half the range of the repeats, as a part of their median.
kp_figure kp_figure_spread(const kp_setup *setup, kp_scaling scaling) {
  double spread = (scaling.most_ns - scaling.least_ns) / 2 / scaling.ns;
  return kp_figure_if(setup->whole_count > 1 && !isnan(spread),
                      kp_figure_joined("+/-", kp_figure_percent(spread, 1).text, "%"));
}

void kp_study_describe(kp_out *out, const kp_study *study) {
  const char *program = ((const kp_study_run *)study->runs.first)->profile->run.program;
  KP_EACH (const kp_study_run, run, study->runs) {
    const char *other = run->profile->run.program;
    program = program && other && strcmp(program, other) == 0 ? program : NULL;
  }
  kp_out_format(out, "%s runs%s%s", kp_figure_count((double)study->run_count).text,
                program ? " of " : "", program ? program : "");
  if (study->varied) {
    kp_out_format(out, ", by %s", study->varied);
  }
  if (study->scales) {
    kp_out_format(out, ": %s scaling", study->weak ? "weak" : "strong");
  }
}

void kp_study_describe_cells(kp_out *out, const kp_study *study) {
  bool has_ranks = false;
  bool has_means = false;
  KP_EACH (const kp_study_run, run, study->runs) {
    has_ranks |= run->ranks > 1;
    has_means |= run->ranks > 1 && kp_profile_has_activity(run->profile);
  }
  kp_out_format(out, "Each row has its %stime%s%s.",
                study->setup_count < study->run_count ? "median " : "",
                has_ranks ? " on the slowest rank" : "",
                study->scales   ? ", its speed-up and its efficiency"
                : study->varied ? " and its speed-up"
                                : " and its spread");
  kp_out_text(out, has_means ? " A kernel on a GPU has the mean of the ranks instead." : "");
}
