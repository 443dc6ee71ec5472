// Usage: kp_bench [--only PART] [--recording FILE.tsv] [OTHER_TOOL.so...]
#include "common/base/compiler.h"
#include "tests/bench/child.h"
#include "tests/bench/parts.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
  const char *name;
  void (*run)(const contest *);
} parts[] = {
    {"pairs", bench_pairs},       {"outputs", bench_outputs},   {"threads", bench_threads},
    {"launch", bench_launch},     {"accuracy", bench_accuracy}, {"scale", bench_scale},
    {"commands", bench_commands}, {"ranks", bench_ranks},       {"saving", bench_saving},
    {"mpi", bench_mpi},           {"explain", bench_explain},
};

static const char *absolute(const char *path) {
  const char *resolved = realpath(path, NULL);
  if (!resolved) {
    perror(path);
    exit(2);
  }
  return resolved;
}

// A tool can be started only once in a process, so each part has one of its own. What the tools
// print goes to files in the scratch folder.
static bool run_part(size_t index, const contest *c) {
  (void)fflush(stdout);
  pid_t child = fork();
  if (child == 0) {
    results = fdopen(dup(STDOUT_FILENO), "w");
    if (!results || !freopen("stdout", "w", stdout) ||
        dup2(open("stderr", O_WRONLY | O_CREAT | O_TRUNC, 0600), STDERR_FILENO) < 0) {
      _exit(2);
    }
    (void)setvbuf(results, NULL, _IOLBF, 0);
    parts[index].run(c);
    _exit(0);
  }
  int status = -1;
  if (child < 0 || waitpid(child, &status, 0) != child || status) {
    (void)fprintf(stderr, "%s failed\n", parts[index].name);
    char line[512];
    for (FILE *log = fopen("stderr", "re"); log && fgets(line, sizeof line, log);) {
      (void)fputs(line, stderr);
    }
  }
  return !status;
}

int main(int argc, char **argv) {
  contest c = {{KP_FLOOR, KP_LIBRARY}, 2, NULL};
  const char *only = NULL;
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "--only") == 0 && i + 1 < argc) {
      only = argv[++i];
    } else if (strcmp(argv[i], "--recording") == 0 && i + 1 < argc) {
      c.recording = absolute(argv[++i]);
    } else if (c.tool_count < MOST_TOOLS) {
      c.tools[c.tool_count++] = absolute(argv[i]);
    }
  }
  enter_scratch_folder();
  setenv("KP_LOG", "off", 1);
  setenv("KP_OUTPUT", "profile", 1);
  size_t count = 0;
  for (size_t i = 0; i < KP_COUNT(parts); i++) {
    if (!only || strcmp(only, parts[i].name) == 0) {
      count++;
      if (!run_part(i, &c)) {
        return 2;
      }
    }
  }
  for (size_t i = 0; i < KP_COUNT(parts) && !count; i++) {
    (void)fprintf(stderr, "--only %s\n", parts[i].name);
  }
  return count ? 0 : 2;
}
