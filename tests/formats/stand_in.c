#include "tests/formats/stand_in.h"

#include "common/base/compiler.h"
#include "tests/support/tool.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static kokkos_tool tool;

static void no_fence(uint32_t device_id) {
  (void)device_id;
}

static void work(void) {
  for (double start_ns = now_ns(); now_ns() < start_ns + 20e3;) {
  }
}

static void launch(begin_callback *begin, end_callback *end, const char *label, uint32_t device) {
  uint64_t id = 0;
  begin(label, device, &id);
  work();
  end(id);
}

static void launch_odd_labels(void) {
  static const char *const labels[] = {"=1+1",        "-x",          "say \"a,b\"", "a;b",
                                       "two\nlines",  "level 2",     "</script>",   "\033[31mred",
                                       "caf\xc3\xa9", "back\\slash", "bad\xff",     ""};
  tool.push("odd; labels");
  for (size_t i = 0; i < KP_COUNT(labels); i++) {
    launch(tool.begin_for, tool.end_for, labels[i], OPENMP);
  }
  tool.pop();
}

static void step(uintptr_t number) {
  tool.push("step");
  tool.allocate(space_named("Host"), "history", fake_address(1000 + number), 1 << 20);
  tool.allocate(space_named("Cuda"), "scratch", fake_address(2), 4096);
  launch(tool.begin_for, tool.end_for, "axpy", OPENMP);
  launch(tool.begin_for, tool.end_for, "axpy", CUDA);
  launch(tool.begin_reduce, tool.end_reduce, "dot", OPENMP);
  launch(tool.begin_fence, tool.end_fence, "wait", OPENMP);
  tool.deallocate(space_named("Cuda"), "scratch", fake_address(2), 4096);
  tool.pop();
}

static void play(void) {
  tool.declare_metadata("Kokkos Version", "5.2.0");
  uint32_t section = 0;
  tool.create_section("set-up", &section);
  tool.start_section(section);
  launch(tool.begin_scan, tool.end_scan, "offsets", SERIAL);
  tool.begin_copy(space_named("Cuda"), "x", fake_address(3), space_named("Host"), "x_mirror",
                  fake_address(4), 8000);
  work();
  tool.end_copy();
  tool.dual_view_modify("x", fake_address(3), false);
  tool.dual_view_sync("x", fake_address(3), true);
  tool.stop_section(section);
  tool.mark("ready");
  tool.pop(); // One too many, for a warning.
  tool.push("solve");
  for (uintptr_t i = 0; i < 40; i++) {
    step(i);
  }
  tool.pop();
  launch_odd_labels();
}

static void end_in_kernel(const char *ending) {
  uint64_t id = 0;
  if (strcmp(ending, "out of memory") == 0) {
    tool.allocate(space_named("Host"), "too large", fake_address(5), UINT64_C(1) << 40);
  }
  tool.begin_for("last", OPENMP, &id);
  if (strcmp(ending, "wait") != 0) {
    (void)raise(strcmp(ending, "crash") == 0 ? SIGABRT : SIGKILL);
  }
  (void)puts("waiting");
  (void)fflush(stdout);
  for (;;) {
    pause();
  }
}

// Real-time signals queue, so none hides another.
static int count_signals(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGRTMIN);
  sigaddset(&signals, SIGRTMIN + 1);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  (void)puts("waiting");
  (void)fflush(stdout);
  int count = 0;
  while (sigwaitinfo(&signals, NULL) == SIGRTMIN) {
    count++;
  }
  return count;
}

int stand_in_run(const char *ending) {
  if (strcmp(ending, "count") == 0) {
    return count_signals();
  }
  const char *tools = getenv(STAND_IN_VARIABLE);
  if (!tools) {
    return 0;
  }
  char first[4096];
  (void)snprintf(first, sizeof first, "%.*s", (int)strcspn(tools, ";"), tools);
  if (!tool_load(&tool, first)) {
    return 1;
  }
  tool_start(&tool, no_fence);
  play();
  if (strcmp(ending, "finalize") != 0 && !kp_is_digit(*ending)) {
    end_in_kernel(ending);
  }
  tool.finalize();
  return (int)strtol(ending, NULL, 10);
}
