// Prints the least that a small parallel_for takes, in nanoseconds, under whatever tool is loaded.
#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdio>
#include <string>

static double best_launch_ns() {
  constexpr int launches = 500;
  const std::string label = "Application::Solver::Operator::apply00000";
  double best = 1e9;
  for (int round = 0; round < 300; round++) {
    const Kokkos::Timer timer;
    for (int i = 0; i < launches; i++) {
      Kokkos::parallel_for(label, 2, KOKKOS_LAMBDA(int){});
    }
    best = std::min(best, timer.seconds() * 1e9 / launches);
  }
  return best;
}

int main(int argc, char **argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::printf("launch %f\n", best_launch_ns());
}
