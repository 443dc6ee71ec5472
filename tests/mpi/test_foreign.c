// KP_MPI=on in a program whose MPI the tool must not call.
#include "tests/support/scenario.h"

#include <dlfcn.h>

static const char *library;

static void run_beside_library(void) {
  require(!library || dlopen(library, RTLD_NOW | RTLD_LOCAL));
  start();
  kernel("k", 1);
  tool.finalize();
}

static void assert_falls_back(const char *path, const char *version, const char *reason) {
  library = path;
  outcome o = run_function(run_beside_library,
                           WITH("KP_MPI=on", "KP_LOG=off", "PMI_RANK=0", "PMI_SIZE=2", version));
  assert_int_equal(occurrences(o.err, "each rank writes its own profile"), 1);
  assert_contains(o.err, reason);
  assert_exactly(warning_count(run_json("out-r0.json"), "mpi"), 1);
  o = run_function(run_beside_library,
                   WITH("KP_MPI=on", "KP_LOG=off", "PMI_RANK=1", "PMI_SIZE=2", version));
  assert_string_equal(o.err, "");
  assert_field(named(run_json("out-r1.json"), "kernels", "k"), "calls", 1);
}

TEST(none_and_a_stub) {
  assert_falls_back(NULL, NULL, "no MPI library loaded");
  assert_falls_back(KP_PROGRAMS "/libmpi_stub.so", "FOREIGN_MPI=MPICH", "is a stub");
}

TEST(another_family_a_wrapper_and_the_standard_abi) {
  const char *foreign = KP_PROGRAMS "/libmpi_foreign.so";
  assert_falls_back(foreign, "FOREIGN_MPI=HPE MPT 2.28", "\"HPE MPT 2.28\", is not of the");
  assert_falls_back(foreign, "FOREIGN_MPI=MPItrampoline, wrapping MPICH", "is not of the");
  assert_falls_back(foreign, "FOREIGN_MPI=Open MPI v9, without its objects", "is not of the");
  assert_falls_back(KP_PROGRAMS "/libmpi_abi.so", "FOREIGN_MPI=MPICH Version: 5", "standard ABI");
}

TEST(by_default_it_is_passed_over_in_silence) {
  library = KP_PROGRAMS "/libmpi_foreign.so";
  outcome o = run_function(run_beside_library, WITH("FOREIGN_MPI=HPE MPT 2.28"));
  assert_int_equal(length(o.profile, "warnings"), 0);
}

TEST(fujitsu_s_is_asked_for_the_rank_as_open_mpi_is) {
  library = KP_PROGRAMS "/libmpi_answering.so";
  outcome o = run_function(run_beside_library,
                           WITH("FOREIGN_MPI=FUJITSU MPI Library 4.0.0", "KP_LOG_RANKS=5"));
  assert_field(member(run_json("out-r5.json"), "run"), "world_size", 8);
  assert_contains(o.err, "[rank 5] [kokkos_kernel_logger]");
}

RUN_TESTS(T(none_and_a_stub), T(another_family_a_wrapper_and_the_standard_abi),
          T(by_default_it_is_passed_over_in_silence),
          T(fujitsu_s_is_asked_for_the_rank_as_open_mpi_is))
