// A warm kernel pair makes no system call and no allocation, and still tells labels apart.
#include "tests/support/scenario.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
  NO_SECCOMP = 77,
  ALLOCATED = 78,
  LONGEST_LABEL = 70,
};

static volatile unsigned allocations;

// A sanitizer has its own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);

void *malloc(size_t bytes) {
  allocations++;
  return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes) {
  allocations++;
  return __libc_calloc(count, bytes);
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
#endif

// In an order that the tool can guess, and in one that it cannot.
static void launch_kernels(int count) {
  static const char *const labels[] = {"a", "b", "a longer label, of more than sixteen bytes"};
  uint64_t seed = 1;
  for (int i = 0; i < count; i++) {
    kernel(labels[i < count / 2 ? (uint32_t)i % 3 : random_below(&seed, 3)], 1);
  }
}

static void die_of_any_call_but_exit_and(unsigned allowed) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, allowed, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
  };
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){KP_COUNT(rules), rules})) {
    _exit(NO_SECCOMP);
  }
}

// The tool's own memory comes from mmap, so the filter catches that too. The first kernels use up
// the budget for readings, and the rest are over before the next reading or save falls due.
static void warm_pairs(void) {
  start_with_fake_clock();
  fake.proc_ns = 10000;
  launch_kernels(1000);
  unsigned before = allocations;
  die_of_any_call_but_exit_and(SYS_exit_group);
  launch_kernels(300000);
  syscall(SYS_exit_group, allocations == before ? 0 : ALLOCATED);
}

TEST(a_warm_pair_makes_no_system_call_and_no_allocation) {
  outcome o = run_to_any_end(warm_pairs, WITH("KP_LOG=off"));
  if (WIFEXITED(o.status) && WEXITSTATUS(o.status) == NO_SECCOMP) {
    skip(); // qemu-user refuses filters, since they would catch its own calls.
  }
  assert_exited_with(o, 0);
  o = run_to_any_end(warm_pairs, WITH("KP_LOG=stderr"));
  assert_killed_by(o, SIGSYS);
}

// On the fake clock no time passes, so nothing else falls due.
static void traced_pairs(void) {
  start_with_fake_clock();
  for (int i = 0; i < 1000; i++) {
    if (i == 10) {
      fake.stderr_writes = 0;
      die_of_any_call_but_exit_and(SYS_write);
    }
    kernel("k", 0);
  }
  syscall(SYS_exit_group, fake.stderr_writes != 2 * 990);
}

TEST(a_line_of_the_trace_is_one_plain_write) {
  outcome o = run_to_any_end(traced_pairs, NULL);
  if (WIFEXITED(o.status) && WEXITSTATUS(o.status) == NO_SECCOMP) {
    skip();
  }
  assert_exited_with(o, 0);
}

static char *page_end;

// With other bytes after its end each time, and as close to an unreadable page as it can be.
static void launch(size_t length, size_t changed, size_t slack) {
  static char noise;
  char *label = page_end - 1 - slack - length;
  memset(label, 'x', length);
  memset(label + length, (char)(1 + noise++ % 100), slack + 1);
  label[length] = '\0';
  label[changed] = changed < length ? 'y' : '\0';
  kernel(label, 1);
}

// Twice the same makes the tool guess it again, and then comes one that is nearly it.
static void near_misses(void) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  page_end =
      (char *)mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) +
      page;
  require(mprotect(page_end, page, PROT_NONE) == 0);
  for (size_t slack = 0; slack < 16; slack++) {
    for (size_t length = 1; length <= LONGEST_LABEL; length++) {
      const size_t misses[][2] = {
          {length - 1, length - 1}, {length + 1, length + 1}, {length, length - 1}, {length, 0}};
      for (size_t i = 0; i < KP_COUNT(misses); i++) {
        launch(length, length, slack);
        launch(length, length, slack);
        launch(misses[i][0], misses[i][1], slack);
      }
    }
  }
}

TEST(labels_of_any_length_and_alignment_are_told_apart) {
  outcome o = play(near_misses, WITH("KP_SNAPSHOT=off"));
  char label[LONGEST_LABEL + 1] = "xx";
  for (size_t length = 2; length < LONGEST_LABEL; length++) {
    memset(label, 'x', length);
    assert_field(named(o.profile, "kernels", label), "calls", 16 * 10);
    label[length - 1] = 'y';
    assert_field(named(o.profile, "kernels", label), "calls", 16);
  }
}

RUN_TESTS(T(a_line_of_the_trace_is_one_plain_write),
          T(a_warm_pair_makes_no_system_call_and_no_allocation),
          T(labels_of_any_length_and_alignment_are_told_apart))
