// Heat diffusion on strips of a grid, one to each MPI rank, with a halo exchange at every step.
// One rank is slow on purpose: its material needs an iteration in every cell.
// Usage: mpirun -n RANKS halo [SLOW_RANK]
#include <Kokkos_Core.hpp>
#include <mpi.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

using Grid = Kokkos::View<double **, Kokkos::LayoutRight>;
using Cells = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;

constexpr int rows = 128; // Of each strip, between its two halo rows.
constexpr int columns = 512;
constexpr int steps = 40;

// Sends one row to a neighbour, and takes the opposite neighbour's into a halo row.
static void shift_row(const Grid &heat, const Kokkos::View<double *, Kokkos::HostSpace> &buffer,
                      int sent_row, int to, int halo_row, int from) {
  Kokkos::deep_copy(buffer, Kokkos::subview(heat, sent_row, Kokkos::ALL));
  MPI_Sendrecv_replace(buffer.data(), columns, MPI_DOUBLE, to, 0, from, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  Kokkos::deep_copy(Kokkos::subview(heat, halo_row, Kokkos::ALL), buffer);
}

static void update_material(const Grid &heat, const Grid &stiffness, int iterations) {
  Kokkos::parallel_for(
      "material", Cells({1, 0}, {rows + 1, columns}), KOKKOS_LAMBDA(int i, int j) {
        double root = 1;
        for (int k = 0; k < iterations; k++) {
          root = 0.5 * (root + (1 + heat(i, j)) / root);
        }
        stiffness(i, j) = root;
      });
}

static void diffuse(const Grid &heat, const Grid &next) {
  Kokkos::parallel_for(
      "stencil", Cells({1, 0}, {rows + 1, columns}), KOKKOS_LAMBDA(int i, int j) {
        next(i, j) = 0.2 * (heat(i, j) + heat(i - 1, j) + heat(i + 1, j) +
                            heat(i, (j + 1) % columns) + heat(i, (j + columns - 1) % columns));
      });
}

static double total_heat(const Grid &heat) {
  double own = 0;
  Kokkos::parallel_reduce(
      "total heat", Cells({1, 0}, {rows + 1, columns}),
      KOKKOS_LAMBDA(int i, int j, double &sum) { sum += heat(i, j); }, own);
  double total = 0;
  MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return total;
}

// Returns whether the heat was conserved.
static bool simulate(int rank, int size, int slow_rank) {
  Grid heat("heat", rows + 2, columns);
  Grid next("next heat", rows + 2, columns);
  const Grid stiffness("stiffness", rows + 2, columns);
  const Kokkos::View<double *, Kokkos::HostSpace> buffer("halo buffer", columns);
  Kokkos::deep_copy(heat, rank + 1.0);
  const double before = total_heat(heat);
  const int above = (rank + size - 1) % size;
  const int below = (rank + 1) % size;
  for (int step = 0; step < steps; step++) {
    Kokkos::Profiling::pushRegion("step");
    Kokkos::Profiling::pushRegion("exchange");
    shift_row(heat, buffer, 1, above, rows + 1, below);
    shift_row(heat, buffer, rows, below, 0, above);
    Kokkos::Profiling::popRegion();
    update_material(heat, stiffness, rank == slow_rank ? 60 : 1);
    diffuse(heat, next);
    std::swap(heat, next);
    Kokkos::Profiling::popRegion();
  }
  return std::abs(total_heat(heat) - before) <= 1e-9 * before;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  Kokkos::initialize(argc, argv);
  const int slow_rank = argc > 1 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : size / 2;
  const bool conserved = simulate(rank, size, slow_rank);
  Kokkos::finalize();
  if (rank == 0) {
    std::printf("%d steps on %d ranks: heat is %s\n", steps, size,
                conserved ? "conserved" : "lost");
  }
  MPI_Finalize();
  return conserved ? 0 : 1;
}
