// A stand-in for the CUDA driver, with GPUs whose streams run on the test's clock.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
  GPU_KERNEL,
  GPU_COPY,
  GPU_PEER_COPY,
  GPU_MEMSET,
} gpu_work_type;

typedef struct {
  gpu_work_type type;
  uint32_t device, stream; // Each below 4.
  uint64_t ns, bytes;
  const char *symbol; // Of a kernel.
  uint8_t copy_kind;  // CUpti_ActivityMemcpyKind.
  uint32_t graph;     // The graph that it is a node of, or 0.
  bool is_dropped, is_untimed;
  bool is_unannounced; // Its launch goes through no public function.
  uint64_t start_ns;   // Set by the driver.
} gpu_work;

typedef struct {
  // For a test to set.
  bool is_not_started, has_no_context;
  uint64_t used_bytes;
  uint32_t cupti_version;
  int subscribe_result, enable_result;
  unsigned late_buffers; // CUPTI's thread waits until more than these are ready.
  bool aborts_if_called; // CUPTI does.

  // For a test to read.
  unsigned memory_readings, refused_buffers, subscribers;

  // Set by CUPTI.
  void (*trace)(const gpu_work *work, size_t count);
  void (*await_delivery)(void); // Returns when its thread has delivered all that it is going to.

  // One call of the API, which launches a graph if there are several.
  void (*launch)(gpu_work *work, size_t count);
  // How long a synchronisation would wait.
  uint64_t (*backlog_ns)(void);
} stand_in_driver;

extern stand_in_driver driver;

#define GPU_TOTAL_BYTES (UINT64_C(16) << 30)

uint64_t driver_now_ns(void);
