// Prints the least that a small parallel_for takes, in nanoseconds: with the loaded tool paused,
// and with it. The two take turns. With "named" or "unnamed", it prints instead the mean of many
// kernels that each take about 100 us, and then what Kokkos::finalize takes.
#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdio>
#include <string>

static double launch_ns(const std::string &label) {
  constexpr int launches = 200;
  const Kokkos::Timer timer;
  for (int i = 0; i < launches; i++) {
    Kokkos::parallel_for(label, 2, KOKKOS_LAMBDA(int){});
  }
  return timer.seconds() * 1e9 / launches;
}

// `steps` is the work of each thread.
static void time_work(bool is_named, int steps) {
  constexpr int launches = 4000;
  constexpr int threads = 2;
  const Kokkos::View<double *> sums("sums", 64 * threads);
  const auto work = KOKKOS_LAMBDA(int i) {
    double x = sums(64 * i);
    for (int k = 0; k < steps; k++) {
      x = x * 0.999 + 1e-3;
    }
    sums(64 * i) = x;
  };
  const std::string label = is_named ? "work" : "";
  Kokkos::Timer timer;
  for (int i = -1; i < launches; i++) {
    Kokkos::parallel_for(label, sums.size() / 64, work);
    if (i < 0) {
      std::printf("first %f\n", timer.seconds() * 1e9);
      timer.reset();
    }
  }
  std::printf("mean %f\n", timer.seconds() * 1e9 / launches);
}

int main(int argc, char **argv) {
  if (argc == 3) {
    Kokkos::initialize();
    time_work(std::string(argv[1]) == "named", std::stoi(argv[2]));
    const Kokkos::Timer timer;
    Kokkos::finalize();
    std::printf("end %f\n", timer.seconds() * 1e9);
    return 0;
  }
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const std::string label = "Application::Solver::Operator::apply00000";
  double bare = 1e9;
  double with_tool = 1e9;
  for (int round = 0; round < 1000; round++) {
    Kokkos::Tools::Experimental::pause_tools();
    bare = std::min(bare, launch_ns(label));
    Kokkos::Tools::Experimental::resume_tools();
    with_tool = std::min(with_tool, launch_ns(label));
  }
  std::printf("launch %f %f\n", bare, with_tool);
}
