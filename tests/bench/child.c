#include "tests/bench/child.h"

#include "tests/support/tool.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

FILE *results;

static char folder[256];

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

static void remove_folder(void) {
  nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void enter_scratch_folder(void) {
  const char *temporary = getenv("TMPDIR");
  (void)snprintf(folder, sizeof folder, "%s/kp-bench-XXXXXX", temporary ? temporary : "/tmp");
  if (!mkdtemp(folder) || chdir(folder) || atexit(remove_folder)) {
    perror(folder);
    exit(2);
  }
}

cost cost_of(void (*body)(const void *context), const void *context) {
  (void)fflush(stdout);
  double start = now_ns();
  pid_t child = fork();
  if (child == 0) {
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    body(context);
    _exit(0);
  }
  int status = -1;
  struct rusage usage = {0};
  if (child < 0 || wait4(child, &status, 0, &usage) != child || status) {
    (void)fputs("a run failed\n", stderr);
    abort();
  }
  return (cost){(now_ns() - start) / 1e6, (double)usage.ru_maxrss / 1024};
}

static void execute(const void *context) {
  char *const *argv = context;
  execv(argv[0], argv);
  _exit(127);
}

cost best_cost_of_command(const char *const *argv, int runs) {
  cost best = cost_of(execute, argv);
  for (int round = 1; round < runs; round++) {
    cost c = cost_of(execute, argv);
    best = c.ms < best.ms ? c : best;
  }
  return best;
}
