// The self-check's Kokkos program. It times its own work, and prints "NAME VALUE" lines for
// self_check.c. Its argument is "work", or "launches" to time nothing but empty launches.
#include <Kokkos_Core.hpp>

// Kokkos 3 has neither graphs on every back end, nor a way to make streams.
#if KOKKOS_VERSION >= 40000
#include <Kokkos_Graph.hpp>
#endif
#ifdef KOKKOS_ENABLE_CUDA
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#endif

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace {

using Space = Kokkos::DefaultExecutionSpace;
using Policy = Kokkos::RangePolicy<Space>;

constexpr int calls = 5;
constexpr double kernel_seconds = 0.01;

// One thread's chain of dependent operations, which lasts as long every time.
struct Spin {
  double *result;
  long steps;

  KOKKOS_FUNCTION void operator()(int place) const {
    double x = result[place];
    for (long i = 0; i < steps; i++) {
      x = x * 0.999999 + 0.5;
    }
    result[place] = x;
  }
};

struct SpinAndSum {
  Spin spin;

  KOKKOS_FUNCTION void operator()(int place, double &sum) const {
    spin(place);
    sum += spin.result[place];
  }
};

struct Nothing {
  KOKKOS_FUNCTION void operator()(int /*unused*/) const {}
};

void print(const char *name, double value) {
  std::printf("%s %.0f\n", name, value);
}

// Each call starts on an idle device and is waited for, so the host's clock says what it took.
template <class Work> void measure(const char *name, int count, const Work &work) {
  double seconds = 0;
  for (int i = 0; i < count; i++) {
    Kokkos::fence();
    Kokkos::Profiling::pushRegion(name);
    const Kokkos::Timer timer;
    work();
    Kokkos::fence();
    seconds += timer.seconds();
    Kokkos::Profiling::popRegion();
  }
  print(name, 1e9 * seconds);
}

// The first call loads code and touches memory.
template <class Work> void check(const char *name, const Work &work) {
  measure("warm-up", 1, work);
  measure(name, calls, work);
}

Spin calibrated(Spin spin) {
  for (int round = 0; round < 4; round++) {
    const Kokkos::Timer timer;
    Kokkos::parallel_for("calibrate", Policy(0, 1), spin);
    Kokkos::fence();
    spin.steps = 1000 + static_cast<long>(static_cast<double>(spin.steps) * kernel_seconds /
                                          std::max(timer.seconds(), 1e-6));
  }
  return spin;
}

// With fences the two run in turn, and without them side by side. Each lasts as long either way.
void check_streams(const Spin &spin) {
#if KOKKOS_VERSION >= 40000
  if (Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible) {
    return;
  }
  const auto streams = Kokkos::Experimental::partition_space(Space(), 1, 1);
  const Spin other{spin.result + 1, spin.steps};
  check("streams", [&] {
    Kokkos::parallel_for("first stream", Policy(streams[0], 0, 1), spin);
    Kokkos::parallel_for("second stream", Policy(streams[1], 0, 1), other);
  });
#else
  (void)spin;
#endif
}

void check_copies() {
#ifdef KOKKOS_ENABLE_CUDA
  const size_t count = size_t{1} << 26; // On the fastest links, less would not outweigh the call.
  // From memory that is not pinned, most of the time is the host's, which stages the data.
  const Kokkos::View<double *, Kokkos::CudaHostPinnedSpace> host("host", count);
#else
  const size_t count = size_t{1} << 23;
  const Kokkos::View<double *, Kokkos::HostSpace> host("host", count);
#endif
  const Kokkos::View<double *> device("device", count);
  check("upload", [&] { Kokkos::deep_copy(device, host); });
  check("download", [&] { Kokkos::deep_copy(host, device); });
  print("copied-bytes", static_cast<double>(calls * count * sizeof(double)));
}

void check_library(const Spin &spin) {
#ifdef KOKKOS_ENABLE_CUDA
  check("library", [&] {
    thrust::for_each_n(thrust::cuda::par.on(Space().cuda_stream()),
                       thrust::counting_iterator<int>(0), 1, spin);
  });
#else
  if (Kokkos::SpaceAccessibility<Kokkos::HostSpace, Space::memory_space>::accessible) {
    check("library", [&] { spin(0); });
  }
#endif
}

void check_graph(const Spin &spin) {
#if KOKKOS_VERSION >= 40000
  auto graph = Kokkos::Experimental::create_graph([&](const auto &root) {
    root.then_parallel_for(Policy(0, 1), spin).then_parallel_for(Policy(0, 1), spin);
  });
  check("graph", [&] { graph.submit(); });
#else
  (void)spin;
#endif
}

void check_all() {
  const Kokkos::View<double *> results("results", 2);
  const Spin spin = calibrated(Spin{results.data(), 1000});
  check("kernel", [&] { Kokkos::parallel_for("spin", Policy(0, 1), spin); });
  check("reduction", [&] {
    double sum = 0;
    Kokkos::parallel_reduce("sum", Policy(0, 1), SpinAndSum{spin}, sum);
  });
  check_streams(spin);
  check_copies();
  check_library(spin);
  check_graph(spin);
}

// The fastest of several rounds, since anything else on the machine only adds.
void time_launches() {
  constexpr int launches = 5000;
  double least_seconds = 1e9;
  for (int round = 0; round < 9; round++) {
    const Kokkos::Timer timer;
    for (int i = 0; i < launches; i++) {
      Kokkos::parallel_for("empty", Policy(0, 1), Nothing());
    }
    Kokkos::fence();
    least_seconds = std::min(least_seconds, timer.seconds());
  }
  print("launch", 1e9 * least_seconds / launches);
}

} // namespace

int main(int argc, char **argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::printf("space %s\nkokkos %d\n", Space::name(), KOKKOS_VERSION);
#ifdef KOKKOS_ENABLE_CUDA
  int driver = 0;
  cudaDriverGetVersion(&driver);
  std::printf("gpu %s, CUDA runtime %d, driver %d\n", Space().cuda_device_prop().name,
              CUDART_VERSION, driver);
#endif
  if (argc > 1 && std::strcmp(argv[1], "launches") == 0) {
    time_launches();
  } else {
    check_all();
  }
}
