// Tidy CSV: each line is one observation, and repeats are lines of their own.
#include "cli/io/csv.h"
#include "cli/compare/outputs.h"

#include <stdio.h>

// kp_csv_number has three decimals, which are too few for the efficiency of a large job.
static void put_ratio(kp_csv *csv, const char *key, double ratio) {
  char text[32];
  (void)snprintf(text, sizeof text, "%.6g", ratio);
  kp_csv_text(csv, key, isfinite(ratio) ? text : NULL);
}

static void put_line(kp_csv *csv, const kp_study *study, const kp_study_run *run,
                     const kp_study_table *table, const kp_study_row *row) {
  static const char *const part_keys[KP_WALL_PARTS] = {"kernel_ns", "serial_ns", "mpi_ns",
                                                       "imbalance_ns"};
  static const kp_row none;
  const kp_row *own = row ? row->of_run[run->index] : &none;
  kp_scaling scaling = kp_run_scaling(study, run, row);
  kp_scaling repeats = kp_setup_scaling(study, run->setup, row);
  kp_csv_text(csv, "run", run->name);
  kp_csv_number(csv, "", "threads", run->threads);
  kp_csv_number(csv, "", "ranks", run->ranks);
  kp_csv_text(csv, "label", run->profile->run.label);
  kp_csv_text(csv, "name", row ? row->row.name->text : run->profile->run.program);
  kp_csv_number(csv, "", "total_ns", scaling.ns);
  put_ratio(csv, "speedup", scaling.speedup);
  put_ratio(csv, "efficiency", scaling.efficiency);
  kp_csv_text(csv, "setup", run->setup->title);
  kp_csv_number(csv, "", "setup_median_ns", repeats.ns);
  kp_csv_number(csv, "", "setup_min_ns", repeats.least_ns);
  kp_csv_number(csv, "", "setup_max_ns", repeats.most_ns);
  KP_LOCAL_OUT(marks, 256);
  kp_marks_write(&marks, run->marks);
  kp_csv_text(csv, "marks", kp_out_string(&marks));
  if (table) {
    kp_csv_text(csv, "short_name", row ? row->row.name->brief : NULL);
    kp_csv_text(csv, "kind", kp_kind_name(own->kind));
    kp_csv_text(csv, "device", kp_name_text(own->device));
    kp_csv_path(csv, "path", own->path);
    kp_csv_number(csv, "", "calls", own->metrics[KP_CALLS]);
    kp_csv_number(csv, "", "ranks_mean_ns",
                  round(kp_metrics_total_ns(own->metrics) / kp_profile_ranks(run->profile)));
  }
  for (kp_wall_part part = 0; !table && part < KP_WALL_PARTS; part++) {
    kp_csv_number(csv, "", part_keys[part], round(run->parts_ns[part]));
  }
  kp_csv_end_line(csv);
}

void kp_study_write_csv(kp_out *out, const kp_study *study, const kp_study_table *table,
                        bool to_terminal) {
  kp_csv csv = {out, to_terminal, .in_header = true};
  put_line(&csv, study, (const kp_study_run *)study->runs.first, table, NULL);
  KP_EACH (const kp_setup, setup, study->setups) {
    for (const kp_study_run *run = setup->runs; run; run = run->next_repeat) {
      if (!table) {
        put_line(&csv, study, run, NULL, NULL);
        continue;
      }
      KP_EACH (const kp_study_row, row, *kp_study_rows(study, table)) {
        if (row->of_run[run->index]) {
          put_line(&csv, study, run, table, row);
        }
      }
    }
  }
}
