#include "tests/bench/made_up.h"

#include "common/base/figure.h"
#include "common/base/scratch.h"
#include "common/json/profile_json.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
  CALLS = 16
};

static void add_calls(kp_profile *profile, kp_row *row, uint64_t *seed, double usual_ns) {
  for (int call = 0; call < CALLS; call++) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    double ns = floor(usual_ns * (1 + (double)(*seed >> 54) / 1024));
    double metrics[KP_METRIC_COUNT];
    kp_metrics_of_call(metrics, profile->run.wall_ns, profile->run.wall_ns + ns, ns);
    kp_bin bin = {kp_histogram_bucket(ns), 1};
    kp_rows_merge(&profile->rows, row, metrics, &(kp_histogram){&bin, 1, 1});
    profile->run.kernel_ns = profile->run.wall_ns += ns;
  }
}

void make_up_profile(kp_profile *profile, kp_arena *arena, size_t kernels, size_t rank,
                     size_t size) {
  kp_profile_init(profile, arena);
  profile->run = (kp_run){.program = "made-up",
                          .host = "host",
                          .job = "1",
                          .rank = (double)rank,
                          .world_size = (double)size,
                          .pid = 1,
                          .signal = NAN,
                          .sample = 1};
  uint64_t seed = rank;
  for (size_t i = 0; i < kernels; i++) {
    char label[96];
    (void)snprintf(label, sizeof label, "Application::Solver::Operator<%zu, true>::apply", i);
    kp_row *row =
        kp_rows_find(&profile->rows, &profile->rows.root, KP_FOR,
                     kp_profile_copy_name(profile, label), kp_profile_name(profile, "OpenMP"));
    if (!row) {
      abort();
    }
    add_calls(profile, row, &seed, 1000 + (double)(i * 7919 % 100000));
  }
  kp_profile_complete(profile);
}

static void drain(kp_out *out) {
  if (fwrite(out->data, 1, out->used, out->context) != out->used) {
    abort();
  }
}

void write_made_up_run(const char *path, size_t kernels, size_t rank, size_t size, size_t run) {
  char buffer[8192];
  (void)snprintf(buffer, sizeof buffer, "%s", path);
  mkdir(dirname(buffer), 0700);
  kp_out out = {
      .data = buffer, .capacity = sizeof buffer, .drain = drain, .context = fopen(path, "we")};
  if (!out.context) {
    abort();
  }
  kp_scratch memory;
  kp_scratch_init(&memory);
  kp_profile profile;
  make_up_profile(&profile, &memory.arena, kernels, rank, size);
  profile.run.launch = kp_profile_copy_name(&profile, kp_figure_count((double)run).text)->text;
  profile.run.openmp_threads = (double)run;
  KP_EACH (kp_rank, own, profile.ranks.rows) {
    own->key.pid = profile.run.pid = (double)run;
  }
  kp_profile_write_json(&out, &profile);
  kp_out_flush(&out);
  (void)fclose(out.context);
  kp_scratch_release(&memory);
}

void write_made_up_profile(const char *path, size_t kernels, size_t rank, size_t size) {
  write_made_up_run(path, kernels, rank, size, 1);
}
