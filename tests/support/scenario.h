// Scenarios: a function plays Kokkos's part against the real libkp.so, in a child process.
#pragma once

#include "tests/support/fake_system.h"
#include "tests/support/run.h"
#include "tests/support/tool.h"

extern kokkos_tool tool;

// Loads the library and nothing more.
void load(void);
// Loads and starts it, on the real clock or on the fake one.
void start(void);
void start_with_fake_clock(void);

// Plays `events` between start and finalize. The first has the trace off and the fake clock.
outcome play(void (*events)(void), const char *const *environment);
outcome play_traced(void (*events)(void), const char *const *environment);
outcome play_in_real_time(void (*events)(void), const char *const *environment);

// A parallel_for on the Serial device.
uint64_t begin(const char *label);
void end(uint64_t id);
void kernel(const char *label, uint64_t ns);
void kernel_on(uint32_t device_id, const char *label, uint64_t ns);
void fence(const char *label, uint64_t ns);
void begin_copy(const char *to, const char *destination, const char *from, const char *source,
                uint64_t bytes);
void allocate(const char *space, const char *label, uintptr_t address, uint64_t bytes);
void deallocate(const char *space, const char *label, uintptr_t address, uint64_t bytes);

// Loads mpi_scene.c privately, with its MPI, and plays it.
void mpi_scene(uint64_t host_ms, const char *region, bool aborts);

// Makes the process seem to have this many resident bytes.
void pretend_rss(uint64_t bytes);
void write_file(const char *path, const char *text);

// Runs `body` on a new thread, and waits for it to exit.
void on_thread(void *(*body)(void *), void *argument);

// A stand-in asynchronous device, whose work takes its time only when something fences. Its queues
// run side by side, and kernels go to that of their instance.
void device_enqueue(uint64_t ns);
void device_enqueue_on(uint32_t device_id, uint64_t ns);
void device_kernel(const char *label, uint64_t ns);
void device_kernel_on(uint32_t device_id, const char *label, uint64_t ns);
// The fence of the programming interface, and how often a tool has asked for it.
void tool_invoked_fence(uint32_t device_id);
extern unsigned tool_fences;
