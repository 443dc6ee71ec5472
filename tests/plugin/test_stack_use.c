// No callback needs more than 16 KiB of the caller's stack.
#include "common/base/out.h"
#include "tests/support/scenario.h"
#include "tests/support/script.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
  STACK_BYTES = 1 << 20,
  PAINT = 0xa5,
};

static _Alignas(4096) unsigned char stack[STACK_BYTES];
static ptrdiff_t used_bytes;

static void launch_a_long_mangled_type(void) {
  KP_LOCAL_OUT(label, 1024);
  kp_out_text(&label, "N3app7FunctorI");
  for (int i = 0; i < 60; i++) {
    kp_out_text(&label, "N3app3TagIiEE");
  }
  kp_out_text(&label, "EE");
  kernel(kp_out_string(&label), 1);
}

static void *live_a_whole_run(void *unused) {
  static script s;
  s = (script){.tool = &tool, .pass_time = advance};
  tool_start(&tool, tool_invoked_fence);
  tool.parse_args(3, (char **)WITH("app", "log-filter=^(a|b|[c-z]+){0,3}.*$", "bad=1"));
  launch_a_long_mangled_type();
  allocate("Host", "leak", 0x12345, 1 << 30);
  uint64_t seed = 3;
  for (int i = 0; i < 3000; i++) {
    uint8_t bytes[] = {(uint8_t)next_random(&seed), (uint8_t)next_random(&seed)};
    script_play(&s, bytes, sizeof bytes);
  }
  kernel("long enough for a save", 2000000000);
  tool.print_help("app");
  tool.finalize();
  // Here, since an old glibc gives the pages back when the thread exits.
  const unsigned char *deepest = stack;
  while (*deepest == PAINT) {
    deepest++;
  }
  used_bytes = (const unsigned char *)__builtin_frame_address(0) - deepest;
  return unused;
}

static void measure(void) {
  dlopen("libstdc++.so.6", RTLD_NOW | RTLD_GLOBAL); // For its demangler.
  fake.clock = true;
  load();
  memset(stack, PAINT, sizeof stack);
  pthread_attr_t attributes;
  pthread_t thread;
  require(
      !pthread_attr_init(&attributes) && !pthread_attr_setstack(&attributes, stack, sizeof stack) &&
      !pthread_create(&thread, &attributes, live_a_whole_run, NULL) && !pthread_join(thread, NULL));
  char text[32];
  (void)snprintf(text, sizeof text, "%td", used_bytes);
  write_file("../bytes", text);
}

static void assert_fits(const char *const *environment) {
  outcome o = run_to_any_end(measure, environment);
  assert_exited_with(o, 0);
  assert_in_range(strtol(run_file("../bytes"), NULL, 10), 1024, 16 << 10);
}

TEST(from_init_to_finalize) {
#ifdef __SANITIZE_ADDRESS__
  skip(); // Its frames are several times as large.
#endif
  assert_fits(WITH("KP_CLOCK=monotonic", "KP_STACKS=on", "KP_SNAPSHOT=pss", "KP_LOG_EVENTS=all"));
  assert_fits(
      WITH("KP_CLOCK=monotonic", "KP_TIMELINE=on", "KP_LOG=a/trace", "KP_FILTER=.", "KP_SAMPLE=3"));
  assert_fits(WITH("KP_OUTPUT=/dev/null/out", "KP_LOG=/dev/full", "KP_MPI=on", "KP_INTERVAL=9",
                   "KOKKOS_TOOLS_LIBS=libkp.so;missing.so"));
}

RUN_TESTS(T(from_init_to_finalize))
