// Jobs that a real launcher ends. Usage: test_jobs_end LAUNCHER FLAVOUR
#include "tests/mpi/launch.h"

#include <stdio.h>

enum {
  RUNS = 20
};

// Rank 1's report takes far longer than rank 0's.
#define WORK_UNTIL_TERMINATED "kokkos_init work many_kernels@1 barrier terminate_launcher@0 idle"

static bool both_saved(void) {
  return run_file("out-r0.json") && run_file("out-r1.txt") &&
         strstr(run_file("out-r1.txt"), "SIGTERM");
}

TEST(one_sigterm_leaves_every_rank_s_profile) {
  int whole = 0;
  for (int run = 0; run < RUNS; run++) {
    job_to_any_end(2, "mpi_init " WORK_UNTIL_TERMINATED, "KP_MPI", "KP_INTERVAL=off");
    whole += both_saved();
  }
  print_message("profiles from both ranks in %d of %d runs\n", whole, RUNS);
  assert_in_range(whole, RUNS - 1, RUNS);
}

TEST(and_every_rank_s_checkpoint) {
  int whole = 0;
  for (int run = 0; run < RUNS; run++) {
    job_to_any_end(2, "mpi_init checkpoint_at_sigterm " WORK_UNTIL_TERMINATED, "KP_MPI", NULL);
    whole += run_file("checkpoint-0") && run_file("checkpoint-1") && both_saved();
  }
  print_message("checkpoints and profiles from both ranks in %d of %d runs\n", whole, RUNS);
  assert_in_range(whole, RUNS - 1, RUNS);
}

TEST(kp_run_shows_what_the_ranks_had_saved_before_an_abort) {
  char line[4096];
  (void)snprintf(line, sizeof line,
                 "exec '%s' run --mpi -- %s -n 2 '%s/program_%s' mpi_init kokkos_init work "
                 "kokkos_finalize barrier mpi_abort@1 idle",
                 KP_COMMAND, launcher, KP_PROGRAMS, flavour);
  outcome o = run_with_mpi(line, NULL, NULL);
  assert_int_not_equal(o.status, 0);
  assert_contains(o.err, "2 ranks, mpi_abort");
  assert_lacks(o.err, "without a summary");
}

int main(int argc, char **argv) {
  if (argc != 3) {
    return 2;
  }
  launcher = argv[1];
  flavour = argv[2];
  const struct CMUnitTest tests[] = {T(one_sigterm_leaves_every_rank_s_profile),
                                     T(and_every_rank_s_checkpoint),
                                     T(kp_run_shows_what_the_ranks_had_saved_before_an_abort)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
