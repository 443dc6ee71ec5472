// Where the files go, what they say about the run, and what happens when they cannot be written.
#include "tests/support/scenario.h"

#include <errno.h>
#include <stdio.h>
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
  assert_string_equal(row_with(o.err, "  k  "), "k for 1.00 us 100.0 1 1.00 us 0 ns");
  assert_string_equal(run_listing(), "");
}

static void json_path_is_a_folder(void) {
  require(mkdir("out.json", 0700) == 0);
  one_kernel();
}

TEST(one_file_failing_leaves_the_other) {
  outcome o = play(json_path_is_a_folder, NULL);
  assert_contains(o.err, "out.json: Is a directory.");
  assert_contains(o.summary, "Is a directory");
  assert_string_equal(run_listing(), "out.json out.txt");
}

RUN_TESTS(T(the_default_name_has_program_host_and_pid),
          T(fields_expand_and_folders_are_made_where_the_run_started), T(ranks_never_share_a_file),
          T(a_trailing_slash_means_a_folder), T(the_profile_describes_the_run),
          T(an_unwritable_path_sends_the_summary_to_stderr), T(one_file_failing_leaves_the_other))
