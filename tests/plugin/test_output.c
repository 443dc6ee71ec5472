// Where the files go, what they say about the run, and what happens when they cannot be written.
#include "tests/support/scenario.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void one_kernel(void) {
  tool.declare_metadata("Kokkos Version", "5.2.2");
  kernel("k", 1000);
}

TEST(the_default_name_has_program_host_and_pid) {
  outcome o = play(one_kernel, WITH("KP_OUTPUT"));
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  char path[1024];
  (void)snprintf(path, sizeof path, "%s/kp-%s-%s-%d.txt", o.folder, program_invocation_short_name,
                 host, o.pid);
  assert_contains(run_file(path), "Kernels");
  assert_contains(o.err, strrchr(path, '/'));
}

static void changes_folder(void) {
  require(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
  one_kernel();
}

TEST(fields_expand_and_folders_are_made_where_the_run_started) {
  play(changes_folder, WITH("KP_OUTPUT=a/%j/100%%-%r", "SLURM_JOB_ID=4/2", "PMI_RANK=3"));
  assert_non_null(run_json("a/4_2/100%-3.json"));
  assert_non_null(run_file("a/4_2/100%-3.txt"));
}

TEST(ranks_never_share_a_file) {
  play(one_kernel, WITH("OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=4", "SLURM_JOB_ID=17"));
  assert_string_equal(run_listing(), "out-r0.json out-r0.txt");
  const json_t *run = member(run_json("out-r0.json"), "run");
  assert_field(run, "world_size", 4);
  assert_string_equal(string(run, "job"), "17");
  assert_contains(run_file("out-r0.txt"), "rank 0 of 4");
}

TEST(a_trailing_slash_means_a_folder) {
  assert_contains(play(one_kernel, WITH("KP_OUTPUT=profiles/")).err, "/profiles/kp-");
}

TEST(the_profile_describes_the_run) {
  outcome o = play(one_kernel, WITH("OMP_PLACES=cores", "SECRET=hush", "KP_LABEL=before"));
  assert_string_equal(string(o.profile, "format"), "kp-profile");
  assert_field(o.profile, "version", 1);
  assert_string_equal(string(o.run, "program"), program_invocation_short_name);
  assert_string_equal(string(o.run, "status"), "finalized");
  assert_string_equal(string(o.run, "clock"), "monotonic");
  assert_int_equal(strlen(string(o.run, "start_time")), strlen("2000-01-01T00:00:00Z"));
  assert_field(o.run, "pid", o.pid);
  assert_field(o.run, "rank", 0);
  assert_field(o.run, "world_size", 1);
  assert_field(o.run, "threads", 1);
  assert_true(json_is_null(member(o.run, "job")));
  assert_true(json_is_false(member(o.run, "partial")));
  assert_string_equal(string(member(o.run, "metadata"), "Kokkos Version"), "5.2.2");
  assert_string_equal(string(member(o.run, "environment"), "OMP_PLACES"), "cores");
  assert_lacks(run_file("out.json"), "hush");
  assert_field(json_array_get(member(o.profile, "ranks"), 0), "kernel_ns", 1000);
  assert_contains(o.summary, "\nLabel before\n");
}

TEST(an_unwritable_path_sends_the_summary_to_stderr) {
  outcome o = play(one_kernel, WITH("KP_OUTPUT=/dev/null/deep/out"));
  assert_contains(o.err, "kp: warning: cannot write /dev/null/deep/out.json: Not a directory.");
  assert_string_equal(row_with(o.err, "  k  "), "k kernel 100.0 1.00 us 1");
  assert_string_equal(run_listing(), "");
}

static void json_cannot_be_written(void) {
  char temporary[64];
  (void)snprintf(temporary, sizeof temporary, "out.json.%d.tmp", getpid());
  require(mkdir(temporary, 0700) == 0);
  one_kernel();
}

TEST(one_file_failing_leaves_the_other) {
  outcome o = play(json_cannot_be_written, NULL);
  assert_contains(o.err, "out.json: File exists.");
  assert_contains(o.summary, "File exists");
  assert_null(o.profile);
}

static void in_a_folder_with_another(void) {
  char home[PATH_MAX];
  require(mkdir("there", 0700) == 0 && realpath("there", home) && setenv("HOME", home, 1) == 0);
  start();
  require(mkdir("later", 0700) == 0);
  one_kernel();
  tool.finalize();
}

static void assert_goes_to(const char *setting, const char *start) {
  outcome o = run_function(in_a_folder_with_another, WITH(setting, "KP_LOG=off"));
  char *path = strstr(o.err, " is in ") + strlen(" is in ");
  *strchr(path, ',') = '\0';
  assert_contains(run_file(path), "Kernels");
  assert_contains(path, start);
}

TEST(a_path_means_what_it_looks_like) {
  assert_goes_to("KP_OUTPUT=.", "/work/kp-");
  assert_goes_to("KP_OUTPUT=..", "/work/../kp-");
  assert_goes_to("KP_OUTPUT=there", "/work/there/kp-");
  assert_goes_to("KP_OUTPUT=later", "/work/later.txt");
  assert_goes_to("KP_OUTPUT=~/prof", "/work/there/prof.txt");
  assert_goes_to("KP_OUTPUT=~", "/work/there/kp-");
  play(one_kernel, WITH("KP_LOG=."));
  assert_contains(run_listing(), ".log out.json");
  assert_contains(play(one_kernel, WITH("KP_LOG=~nobody/x")).err, "Write the path in full");
  assert_contains(play(one_kernel, WITH("KP_LOG=~/x", "HOME")).err, "it needs HOME");
}

TEST(an_extension_in_the_prefix_stays_with_a_note) {
  outcome o = play(one_kernel, WITH("KP_OUTPUT=out.json"));
  assert_string_equal(run_listing(), "out.json.json out.json.txt");
  assert_int_equal(occurrences(o.err, "kp: note: KP_OUTPUT is a prefix"), 1);
}

static void assert_placed(const char *const *environment, const char *name, double rank,
                          double size) {
  play(one_kernel, environment);
  const json_t *run = member(run_json(name), "run");
  assert_field(run, "rank", rank);
  assert_exactly(json_number_value(member(run, "world_size")), size);
}

// A size of 0 is one that is not known.
TEST(the_rank_and_the_size_come_from_the_innermost_launcher) {
  assert_placed(NULL, "out.json", 0, 1);
  assert_placed(WITH("PMI_RANK=3", "PMI_SIZE=4", "PMIX_RANK=0", "SLURM_STEP_NUM_TASKS=2"),
                "out-r3.json", 3, 4);
  assert_placed(WITH("SLURM_PROCID=0", "SLURM_NTASKS=32"), "out.json", 0, 1);
  assert_placed(
      WITH("SLURM_PROCID=0", "SLURM_NTASKS=32", "SLURM_STEP_ID=0", "SLURM_STEP_NUM_TASKS=2"),
      "out-r0.json", 0, 2);
  assert_placed(WITH("SLURM_PROCID=0", "SLURM_NTASKS=32", "SLURM_STEP_NUM_TASKS=1"), "out.json", 0,
                1);
  assert_placed(
      WITH("PMIX_RANK=2", "FLUX_TASK_RANK=2", "FLUX_JOB_SIZE=6", "SLURM_STEP_NUM_TASKS=3"),
      "out-r2.json", 2, 6);
  assert_placed(WITH("PMIX_RANK=1", "PMIX_NAMESPACE=slurm.pmix.7.0", "SLURM_PROCID=1",
                     "SLURM_STEP_NUM_TASKS=2"),
                "out-r1.json", 1, 2);
  assert_placed(
      WITH("PMIX_RANK=0", "PMIX_NAMESPACE=prterun-1@1", "SLURM_PROCID=0", "SLURM_STEP_NUM_TASKS=1"),
      "out-r0.json", 0, 0);
  assert_placed(WITH("PMIX_RANK=5", "PALS_RANKID=5"), "out-r5.json", 5, 0);
  assert_placed(WITH("PMIX_RANK=0", "OMPI_MCA_ess=singleton"), "out.json", 0, 1);
}

RUN_TESTS(T(a_path_means_what_it_looks_like), T(an_extension_in_the_prefix_stays_with_a_note),
          T(the_rank_and_the_size_come_from_the_innermost_launcher),
          T(the_default_name_has_program_host_and_pid),
          T(fields_expand_and_folders_are_made_where_the_run_started), T(ranks_never_share_a_file),
          T(a_trailing_slash_means_a_folder), T(the_profile_describes_the_run),
          T(an_unwritable_path_sends_the_summary_to_stderr), T(one_file_failing_leaves_the_other))
