// Solves a 2D Poisson problem by conjugate gradients, and checks the answer.
// Usage: cg [grid points per side] [file to save the solution in now and then]
#include <Kokkos_Core.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>

using Vector = Kokkos::View<double *>;

// Compressed sparse rows.
struct Matrix {
  Kokkos::View<int *> row_start, column;
  Vector value;
};

struct Region {
  explicit Region(const char *name) {
    Kokkos::Profiling::pushRegion(name);
  }
  Region(const Region &) = delete;
  Region &operator=(const Region &) = delete;
  ~Region() {
    Kokkos::Profiling::popRegion();
  }
};

// The five-point Laplacian on a square grid.
static Matrix assemble(int side) {
  const Region region("assemble");
  const int rows = side * side;
  const int entries = 5 * rows - 4 * side;
  Matrix a{Kokkos::View<int *>("A.row_start", rows + 1), Kokkos::View<int *>("A.column", entries),
           Vector("A.value", entries)};
  Kokkos::parallel_scan(
      "row offsets", rows, KOKKOS_LAMBDA(int row, int &offset, bool final) {
        const int x = row % side;
        const int y = row / side;
        offset += 1 + (x > 0) + (x < side - 1) + (y > 0) + (y < side - 1);
        if (final) {
          a.row_start(row + 1) = offset;
        }
      });
  Kokkos::parallel_for(
      "fill matrix", rows, KOKKOS_LAMBDA(int row) {
        const int x = row % side;
        const int y = row / side;
        const int columns[] = {row - side, row - 1, row, row + 1, row + side};
        const bool present[] = {y > 0, x > 0, true, x < side - 1, y < side - 1};
        for (int k = 0, at = a.row_start(row); k < 5; k++) {
          if (present[k]) {
            a.column(at) = columns[k];
            a.value(at++) = columns[k] == row ? 4 : -1;
          }
        }
      });
  return a;
}

static void multiply(const Vector &y, const Matrix &a, const Vector &x) {
  Kokkos::parallel_for(
      "spmv", y.size(), KOKKOS_LAMBDA(int row) {
        double sum = 0;
        for (int at = a.row_start(row); at < a.row_start(row + 1); at++) {
          sum += a.value(at) * x(a.column(at));
        }
        y(row) = sum;
      });
}

static double dot(const Vector &x, const Vector &y) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "dot", x.size(), KOKKOS_LAMBDA(int i, double &partial) { partial += x(i) * y(i); }, sum);
  return sum;
}

// y = a x + b y
static void axpby(double a, const Vector &x, double b, const Vector &y) {
  Kokkos::parallel_for(
      "axpby", y.size(), KOKKOS_LAMBDA(int i) { y(i) = a * x(i) + b * y(i); });
}

static void save(const Vector &x, const char *path) {
  const auto on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x);
  if (std::FILE *file = std::fopen(path, "w")) {
    for (size_t i = 0; i < on_host.size(); i++) {
      (void)std::fprintf(file, "%.17g\n", on_host(i));
    }
    (void)std::fclose(file);
  }
}

// Returns the number of iterations. `path` may be null.
static int solve(const Matrix &a, const Vector &x, const Vector &b, const char *path) {
  const Region region("solve");
  const Vector r("r", b.size());
  const Vector p("p", b.size());
  const Vector ap("Ap", b.size());
  Kokkos::deep_copy(x, 0.5);
  multiply(ap, a, x);
  Kokkos::deep_copy(r, b);
  axpby(-1, ap, 1, r);
  Kokkos::deep_copy(p, r);
  double rr = dot(r, r);
  const double goal = 1e-20 * rr;
  int iterations = 0;
  for (; rr > goal && iterations < 10 * static_cast<int>(b.size()); iterations++) {
    const Region iteration("iteration");
    multiply(ap, a, p);
    const double alpha = rr / dot(p, ap);
    axpby(alpha, p, 1, x);
    axpby(-alpha, ap, 1, r);
    const double previous = rr;
    rr = dot(r, r);
    axpby(1, r, rr / previous, p);
    if (path != nullptr && iterations % 25 == 0) {
      save(x, path);
    }
  }
  return iterations;
}

static bool run(int side, const char *path) {
  const int rows = side * side;
  const Matrix a = assemble(side);
  const Vector exact("exact", rows);
  const Vector x("x", rows);
  const Vector b("b", rows);
  {
    const Region region("right-hand side");
    Kokkos::parallel_for(
        "exact solution", rows, KOKKOS_LAMBDA(int i) { exact(i) = 1 + (i % 17) / 17.0; });
    multiply(b, a, exact);
  }
  const int iterations = solve(a, x, b, path);

  const Region region("check");
  axpby(-1, exact, 1, x);
  const double error = std::sqrt(dot(x, x) / dot(exact, exact));
  const bool correct = error < 1e-6;
  std::printf("%d unknowns, %d iterations, relative error %.1e: %s\n", rows, iterations, error,
              correct ? "correct" : "WRONG");
  return correct;
}

int main(int argc, char **argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const long side = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 256;
  if (side < 2 || side > 20000) {
    (void)std::fputs("usage: cg [grid points per side, 2 to 20000] [file]\n", stderr);
    return 2;
  }
  return run(static_cast<int>(side), argc > 2 ? argv[2] : nullptr) ? 0 : 1;
}
