// Prints the least that a small parallel_for takes, in nanoseconds: with the loaded tool paused,
// and with it. The two take turns.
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

int main(int argc, char **argv) {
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
