// kp diff: what it puts side by side.
#include "tests/cli/made_profile.h"

static void before(void) {
  allocate("Host", "x", 0x100, 1 << 20);
  tool.push("solve");
  launch("faster", 10, 40000000);
  launch("slower", 20, 5000000);
  tool.pop();
  kernel("dropped", 1000000);
  begin_copy("Host", "x", "Cuda", "y", 1 << 20);
  tool.end_copy();
}

static void after(void) {
  allocate("Host", "x", 0x100, 3 << 20);
  tool.push("solve");
  launch("faster", 10, 10000000);
  launch("slower", 40, 5000000);
  tool.pop();
  kernel("added\033[2J", 1000000);
  begin_copy("Host", "x", "Cuda", "y", 2 << 20);
  tool.end_copy();
}

static void prepare(void) {
  workspace_clear();
  play(before, WITH(output_to("old"), "OMP_NUM_THREADS=2", "OMP_PLACES=cores", "KP_LABEL=base"));
  play(after, WITH(output_to("new"), "OMP_NUM_THREADS=4", "OMP_PLACES=cores", "KOKKOS_X=1"));
}

TEST(old_stands_beside_new) {
  prepare();
  outcome o = run_kp(WITH("diff", "old.json", "new.json"), WITH("COLUMNS"));
  assert_exited_with(o, 0);
  assert_contains(o.out, "Old  old.json \"base\"");
  assert_contains(row_with(o.out, "wall time"), "501 ms 301 ms -200 ms -39.9% 1.66x");
  assert_contains(row_with(o.out, "launches"), "31 51 +20 +64.5%");
  assert_contains(row_with(o.out, "peak memory"), "1.00 MiB 3.00 MiB +2.00 MiB +200.0%");
  assert_contains(row_with(o.out, "Host <- Cuda"), "1.00 MiB 2.00 MiB +1.00 MiB +100.0%");
  assert_contains(row_with(o.out, "faster"), "400 ms 100 ms -300 ms -75.0% 4.00x 10 10");
  assert_contains(row_with(o.out, "slower"), "100 ms 200 ms +100 ms +100.0% 0.50x 20 40");
  assert_contains(row_with(o.out, "dropped"), "1.00 ms - -1.00 ms 1 - gone");
  assert_contains(row_with(o.out, "added"), "added\\x1b[2J - 1.00 ms +1.00 ms - 1 new");
  assert_contains(row_with(o.out, "solve"), "500 ms 300 ms");
  assert_lacks(o.out, "Gate");
}

TEST(it_says_what_was_set_up_differently) {
  prepare();
  edit_run("new.json", "{\"command\": \"app --size 8\"}");
  const char *text = KP("diff", "old.json", "new.json").out;
  assert_in_order(text, "command line", "new  app --size 8");
  assert_contains(text, "  OMP_NUM_THREADS\n    old  2\n    new  4\n");
  assert_contains(text, "  KOKKOS_X\n    old  (not set)\n    new  1\n");
  assert_lacks(text, "OMP_PLACES");
  assert_lacks(KP("diff", "old.json", "old.json").out, "Set up differently");
}

TEST(rows_are_sorted_and_cut) {
  prepare();
  assert_in_order(KP("diff", "old.json", "new.json").out, "faster", "slower");
  assert_in_order(KP("diff", "old.json", "new.json", "--sort", "slowdown").out, "slower", "faster");
  const char *text = KP("diff", "old.json", "new.json", "--sort", "calls", "--top", "1").out;
  assert_in_order(text, "slower", "3 more");
  assert_lacks(text, "faster");
}

static void old_names(void) {
  kernel("md::Pair<md::LJ<Kokkos::OpenMP>, 4, true, 0>", 8000000);
  kernel("md::Same<1>", 7000000);
  kernel("md::Same<2>", 6000000);
  kernel("md::Twin<1>", 5000000);
  kernel("md::Twin<2>", 5000000);
  kernel("md::Typed<float>", 4000000);
  kernel("step 1", 3000000);
  kernel("moved", 2000000);
}

static void new_names(void) {
  kernel("md::Pair<md::LJ<Kokkos::OpenMP>, 2, false, 0>", 4000000);
  kernel("md::Same<1>", 7000000);
  kernel("md::Same<-30>", 3000000);
  kernel("md::Twin<3>", 5000000);
  kernel("md::Typed<double>", 4000000);
  kernel("step 2", 3000000);
  kernel_on(OPENMP, "moved", 1000000);
}

TEST(leftovers_that_differ_only_in_template_values_are_paired) {
  workspace_clear();
  make_profile("old", old_names);
  make_profile("new", new_names);
  const char *text = run_kp(WITH("diff", "old.json", "new.json"), WITH("COLUMNS")).out;
  assert_contains(row_with(text, "Pair<"), "8.00 ms 4.00 ms -4.00 ms -50.0% 2.00x 1 1 renamed");
  assert_contains(row_with(strstr(text, "Renamed"), "Pair<"), "> 4 -> 2, true -> false");
  assert_contains(row_with(strstr(text, "Renamed"), "Same<"), "Same<-30> 2 -> -30");
  assert_contains(row_with(text, "moved"), "2.00 ms 1.00 ms");
  assert_int_equal(occurrences(text, " renamed\n"), 2);
  assert_int_equal(occurrences(text, " gone\n"), 4);
  assert_contains(line_with(text, "Twin<3>"), " new");
}

TEST(mistakes_are_named) {
  prepare();
  assert_refused(KP("diff", "old.json"), "name two profiles");
  assert_refused(KP("diff", "old.json", "absent.json"), "absent.json: No such file");
  workspace_write("cut.json", "{\"format\": \"kp-pro");
  assert_refused(KP("diff", "cut.json", "new.json"), "cut.json: it is cut short");
  assert_refused(KP("diff", "old.json", "new.json", "--sort", "x"), "change, old, new");
  static const char *const limits[] = {"", "-5", "nan", "inf", "20x"};
  for (size_t i = 0; i < KP_COUNT(limits); i++) {
    assert_refused(KP("diff", "old.json", "new.json", "--fail-above", limits[i]), "a percentage");
  }
}

RUN_TESTS(T(old_stands_beside_new), T(it_says_what_was_set_up_differently),
          T(rows_are_sorted_and_cut), T(leftovers_that_differ_only_in_template_values_are_paired),
          T(mistakes_are_named))
