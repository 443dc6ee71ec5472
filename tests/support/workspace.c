#include "tests/support/workspace.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  BUFFERS = 16,
  MOST_ARGUMENTS = 32,
};

static char folder[256];
static pid_t owner;

static void remove_workspace(void) {
  if (getpid() == owner) {
    remove_tree(folder);
  }
}

static const char *workspace(void) {
  if (!owner) {
    owner = getpid();
    const char *temporary = getenv("TMPDIR");
    (void)snprintf(folder, sizeof folder, "%s/kp-workspace-XXXXXX", temporary ? temporary : "/tmp");
    assert_non_null(mkdtemp(folder));
    assert_int_equal(atexit(remove_workspace), 0);
  }
  return folder;
}

void workspace_clear(void) {
  remove_tree(workspace());
  assert_int_equal(mkdir(folder, 0700), 0);
}

static const char *path_after(const char *lead, const char *name) {
  static char buffers[BUFFERS][PATH_MAX];
  static size_t next;
  char *path = buffers[next++ % BUFFERS];
  (void)snprintf(path, PATH_MAX, "%s%s/%s", lead, workspace(), name);
  return path;
}

const char *in_workspace(const char *name) {
  return path_after("", name);
}

const char *output_to(const char *prefix) {
  return path_after("KP_OUTPUT=", prefix);
}

void workspace_write(const char *name, const char *text) {
  FILE *file = fopen(in_workspace(name), "we");
  assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static const char *command_line[MOST_ARGUMENTS + 2] = {KP_COMMAND};

static void execute_kp(void) {
  require(chdir(folder) == 0 && execv(KP_COMMAND, (char *const *)command_line) == 0);
}

outcome run_kp(const char *const *arguments, const char *const *environment) {
  size_t count = 0;
  for (; arguments[count]; count++) {
    assert_true(count < MOST_ARGUMENTS);
    command_line[count + 1] = arguments[count];
  }
  command_line[count + 1] = NULL;
  workspace();
  return run_to_any_end(execute_kp, environment);
}
