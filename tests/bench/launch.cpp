// Prints the least that a small parallel_for takes, in nanoseconds: with the loaded tool paused,
// and with it. The two take turns. With "named" or "unnamed", it prints instead the mean of many
// kernels that each take about 100 us, its ratio to their bare work, and what Kokkos::finalize
// takes.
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

static KOKKOS_INLINE_FUNCTION double iterate(double x, int steps) {
  for (int k = 0; k < steps; k++) {
    x = x * 0.999 + 1e-3;
  }
  return x;
}

// What a thread's work takes just now, if nothing interrupts it.
static double least_seconds(int steps) {
  double least = 1e9;
  volatile double x = 0;
  for (int i = 0; i < 3; i++) {
    const Kokkos::Timer timer;
    x = iterate(x, steps);
    least = std::min(least, timer.seconds());
  }
  return least;
}

// `steps` is the work of each thread. The processor's speed drifts by more than a tool costs, so
// each round is also set against the bare work.
static void time_work(bool is_named, int steps, int rounds) {
  constexpr int launches = 40;
  constexpr int threads = 2;
  const Kokkos::View<double *> sums("sums", 64 * threads);
  const auto work = KOKKOS_LAMBDA(int i) {
    sums(64 * i) = iterate(sums(64 * i), steps);
  };
  const std::string label = is_named ? "work" : "";
  double seconds = 0;
  double bare_seconds = 0;
  for (int round = -1; round < rounds; round++) {
    const Kokkos::Timer timer;
    for (int i = 0; i < (round < 0 ? 1 : launches); i++) {
      Kokkos::parallel_for(label, sums.size() / 64, work);
    }
    if (round < 0) {
      std::printf("first %f\n", timer.seconds() * 1e9);
    } else {
      seconds += timer.seconds();
      bare_seconds += launches * least_seconds(steps);
    }
  }
  std::printf("mean %f\nratio %f\n", seconds * 1e9 / (rounds * launches), seconds / bare_seconds);
}

int main(int argc, char **argv) {
  if (argc == 4) {
    Kokkos::initialize();
    time_work(std::string(argv[1]) == "named", std::stoi(argv[2]), std::stoi(argv[3]));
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
