// Does, on many threads at once, all that a sampler could upset, and checks each result.
// Usage: stress TOOL PLUGIN SECONDS
extern "C" {
#include "tests/support/tool.h"
}

#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

kokkos_tool tool;
const char *plugin_path;
std::atomic<bool> is_over{false};

// NOLINTNEXTLINE(misc-no-recursion)
__attribute__((noinline)) void throw_from(int depth) {
  const std::string to_destroy(100, 'x');
  if (depth == 0) {
    throw std::runtime_error(to_destroy);
  }
  throw_from(depth - 1);
}

bool throws() {
  try {
    throw_from(20);
  } catch (const std::runtime_error &error) {
    return std::strlen(error.what()) == 100;
  }
  return false;
}

bool loads() {
  void *plugin = dlopen(plugin_path, RTLD_NOW);
  auto *spin = reinterpret_cast<unsigned (*)(unsigned)>(dlsym(plugin, "spin_in_plugin"));
  return spin != nullptr && spin(100000) == 100000 && dlclose(plugin) == 0;
}

bool allocates() {
  std::map<int, std::vector<char>> blocks;
  size_t bytes = 0;
  for (int i = 0; i < 200; i++) {
    blocks[i].resize(static_cast<size_t>(i) * 1000);
    bytes += blocks[i].size();
  }
  return bytes == 19900000;
}

// The sum also shows that errno and the floating-point registers are left alone.
bool sleeps() {
  errno = EDOM;
  volatile double step = 0.25;
  double sum = 0;
  for (int i = 0; i < 20000; i++) {
    sum += step;
  }
  const timespec nap{0, 50000};
  return sum == 5000 && errno == EDOM && nanosleep(&nap, nullptr) == 0;
}

bool forks() {
  const pid_t child = fork();
  if (child == 0) {
    execl("/bin/true", "true", static_cast<char *>(nullptr));
    _exit(1);
  }
  int status = 1;
  return waitpid(child, &status, 0) == child && status == 0;
}

void *spin_on_little_stack(void *result) {
  volatile char used[4096] = {};
  for (int i = 0; i < 20000000; i++) {
    used[i % sizeof used] = 1;
  }
  *static_cast<bool *>(result) = used[0] == 1;
  return nullptr;
}

bool starts_small_threads() {
  pthread_attr_t attributes;
  pthread_t thread;
  bool result = false;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, static_cast<size_t>(sysconf(_SC_THREAD_STACK_MIN)));
  if (pthread_create(&thread, &attributes, spin_on_little_stack, &result) == 0) {
    pthread_join(thread, nullptr);
  }
  pthread_attr_destroy(&attributes);
  return result;
}

bool launches() {
  uint64_t id = 0;
  tool.push("step");
  tool.allocate(space_named("Host"), "buffer", &id, 8);
  tool.begin_for("launches()::<lambda(int)>", SERIAL, &id);
  const bool is_right = throws();
  tool.end_for(id);
  tool.deallocate(space_named("Host"), "buffer", &id, 8);
  tool.pop();
  return is_right;
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 4 || !tool_load(&tool, argv[1])) {
    return 2;
  }
  plugin_path = argv[2];
  tool_start(&tool, nullptr);
  std::atomic<long> rounds{1};
  std::atomic<long> wrong{launches() ? 0 : 1};
  std::vector<std::thread> threads;
  for (auto *work : {throws, loads, allocates, sleeps, forks, starts_small_threads, launches}) {
    threads.emplace_back([&, work] {
      for (; !is_over; rounds++) {
        wrong += work() ? 0 : 1;
      }
    });
  }
  std::this_thread::sleep_for(std::chrono::seconds(std::strtol(argv[3], nullptr, 10)));
  is_over = true;
  for (std::thread &thread : threads) {
    thread.join();
  }
  tool.finalize();
  std::printf("%ld rounds, %ld wrong\n", rounds.load(), wrong.load());
  return wrong == 0 ? 0 : 1;
}
