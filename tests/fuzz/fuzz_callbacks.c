// libFuzzer target: any sequence of callbacks, on two threads, with reports in between.
// The tool's state lasts from one input to the next, so tests/fuzz/run starts many short processes.
#include "plugin/output/report.h"
#include "tests/support/script.h"

#include <pthread.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

typedef struct {
  script *script;
  const uint8_t *bytes;
  size_t count;
} part;

static void no_time(uint64_t ns) {
  (void)ns;
}

static void no_fence(uint32_t device_id) {
  (void)device_id;
}

static void *play_part(void *argument) {
  const part *p = argument;
  script_play(p->script, p->bytes, p->count);
  return NULL;
}

static void play_on_thread(void *(*body)(void *), part p) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, body, &p) || pthread_join(thread, NULL)) {
    abort();
  }
}

// The middle third comes from a second thread, while the first still has its calls open.
static void *play_input(void *argument) {
  const part *p = argument;
  size_t third = p->count / 6 * 2;
  script_play(p->script, p->bytes, third);
  play_on_thread(play_part, (part){p->script, p->bytes + third, third});
  if (p->count && p->bytes[0] % 8 == 0) {
    kp_report_in_case(p->bytes[0] & 8 ? KP_STATUS_RUNNING : KP_STATUS_EXITED);
  }
  script_play(p->script, p->bytes + 2 * third, p->count - 2 * third);
  return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
  static kokkos_tool tool;
  if (!tool.init) {
    if (!tool_load(&tool, NULL) || !tool.init) {
      abort();
    }
    tool_start(&tool, no_fence);
    tool.mark("starts the recording");
    if (atexit(tool.finalize)) {
      abort();
    }
  }
  script s = {.tool = &tool, .pass_time = no_time};
  play_on_thread(play_input, (part){&s, bytes, count});
  return 0;
}
