// A first program to profile: one View, one region, two kernels.
#include <Kokkos_Core.hpp>

#include <cstdio>

static double sum_of_squares(int count) {
  const Kokkos::View<double *> squares("squares", count);
  Kokkos::Profiling::pushRegion("compute");
  Kokkos::parallel_for(
      "square", count, KOKKOS_LAMBDA(int i) { squares(i) = static_cast<double>(i) * i; });
  double sum = 0;
  Kokkos::parallel_reduce(
      "sum", count, KOKKOS_LAMBDA(int i, double &partial) { partial += squares(i); }, sum);
  Kokkos::Profiling::popRegion();
  return sum;
}

int main(int argc, char **argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::printf("sum of squares: %.0f\n", sum_of_squares(100000));
}
