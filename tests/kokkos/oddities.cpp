// Things that real programs do and the examples do not. Usage: oddities CASE
#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>

#include <cstdlib>
#include <stdexcept>
#include <string>

// On the host, whatever the default device is: these kernel bodies call Kokkos, or throw.
using Host = Kokkos::DefaultHostExecutionSpace;
using Range = Kokkos::RangePolicy<Host>;

namespace physics {
struct Kick {};
template <class T> struct Push {
  void operator()(Kick /*tag*/, int /*index*/) const {}
};
} // namespace physics

static void region_in_kernel() {
  Kokkos::parallel_for("outer", Range(0, 64), [](int) {
    Kokkos::Profiling::pushRegion("inside");
    Kokkos::Profiling::popRegion();
  });
}

static void unnamed() {
  Kokkos::parallel_for(Kokkos::RangePolicy<Host, physics::Kick>(0, 4), physics::Push<int>());
  Kokkos::Profiling::ProfilingSection section("section");
  section.start();
  Kokkos::parallel_for("i", Range(0, 4), [](int) {});
  Kokkos::parallel_for("4step", Range(0, 4), [](int) {});
  section.stop();
  Kokkos::Profiling::markEvent("mark");
}

static void growing_scratch() {
  using Teams = Kokkos::TeamPolicy<Host>;
  for (const int bytes : {100000, 200000}) {
    Kokkos::parallel_for("team", Teams(4, 1).set_scratch_size(1, Kokkos::PerTeam(bytes)),
                         [](const Teams::member_type &) {});
  }
  Kokkos::View<double *, Host> resized("resized", 10);
  Kokkos::resize(resized, 20);
  const Kokkos::View<double *, Host> empty("empty", 0);
}

static void leak() {
  static const auto *const lost = new Kokkos::View<double *, Host>("lost", 10);
  (*lost)(0) = 1;
}

static void allocate_in_kernel() {
  static void *blocks[2];
  Kokkos::parallel_for("greedy", Range(0, 2),
                       [](int i) { blocks[i] = Kokkos::HostSpace().allocate("inside", 64); });
  for (void *block : blocks) {
    Kokkos::HostSpace().deallocate("inside", block, 64);
  }
}

int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape): it would fail the test.
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const struct {
    const char *name;
    void (*run)();
  } cases[] = {{"region-in-kernel", region_in_kernel},
               {"unnamed", unnamed},
               {"leak", leak},
               {"allocate-in-kernel", allocate_in_kernel},
               {"growing-scratch", growing_scratch}};
  for (const auto &c : cases) {
    if (argc == 2 && std::string(argv[1]) == c.name) {
      c.run();
      return 0;
    }
  }
  return 2;
}
