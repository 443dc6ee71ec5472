// A time loop with three planted memory problems. docs/memory.md walks through its report.
#include <Kokkos_Core.hpp>

#include <cstdio>
#include <vector>

using Field = Kokkos::View<double *>;

constexpr int cells = 1 << 18;
constexpr int steps = 100;

// The leak: nothing ever deletes this View.
static const Field *make_conductivity() {
  const auto *conductivity = new Field("conductivity", cells);
  Kokkos::deep_copy(*conductivity, 0.25);
  return conductivity;
}

// The churn: the same temporary, allocated and freed in every step.
static void diffuse(const Field &heat, const Field &conductivity) {
  const Field flux("flux", cells + 1);
  Kokkos::parallel_for(
      "flux", cells - 1,
      KOKKOS_LAMBDA(int i) { flux(i + 1) = conductivity(i) * (heat(i) - heat(i + 1)); });
  Kokkos::parallel_for(
      "update", cells, KOKKOS_LAMBDA(int i) { heat(i) += flux(i) - flux(i + 1); });
}

// The growth: all of it is freed in the end, but a long run would never get there.
static void remember(std::vector<Field> &history, const Field &heat) {
  const Field coarse("history", cells / 32);
  Kokkos::parallel_for(
      "coarsen", coarse.size(), KOKKOS_LAMBDA(int i) { coarse(i) = heat(32 * i); });
  history.push_back(coarse);
}

int main(int argc, char **argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  Kokkos::Profiling::pushRegion("setup");
  const Field heat("heat", cells);
  Kokkos::parallel_for(
      "initial heat", cells, KOKKOS_LAMBDA(int i) { heat(i) = i % 64; });
  static const Field *const conductivity = make_conductivity();
  Kokkos::Profiling::popRegion();

  std::vector<Field> history;
  for (int step = 0; step < steps; step++) {
    Kokkos::Profiling::pushRegion("step");
    diffuse(heat, *conductivity);
    remember(history, heat);
    Kokkos::Profiling::popRegion();
  }
  std::printf("%zu steps\n", history.size());
}
