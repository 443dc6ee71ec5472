// Runs something in a child process, in an empty folder, and gathers what it leaves.
#pragma once

#include "tests/support/checks.h"

#include <sys/wait.h>

// Valid until the next run. KP_OUTPUT is "out" unless the test sets it.
typedef struct {
  int status; // As from waitpid.
  pid_t pid;
  const char *folder;
  const char *out, *err;
  const char *summary;   // out.txt, or NULL.
  const json_t *profile; // out.json, or NULL. One that is not strict JSON fails the test.
  const json_t *run;
} outcome;

// Settings for the child's environment: "NAME=value", or "NAME" to unset.
#define WITH(...) ((const char *const[]){__VA_ARGS__, NULL})

// The child exits with 0 when `body` returns, and is killed if it takes minutes.
void run_start(void (*body)(void), const char *const *environment);
outcome run_wait(void);
// Both, for a child that must exit with 0 and write nothing to stdout.
outcome run_function(void (*body)(void), const char *const *environment);
// These two assert nothing.
outcome run_to_any_end(void (*body)(void), const char *const *environment);
outcome run_program(const char *const *argv, const char *const *environment);

// Files of the latest run, by an absolute path or one in its folder. NULL if there is none.
const char *run_file(const char *name);
const json_t *run_json(const char *name);
// The names in its folder, sorted and joined by spaces.
const char *run_listing(void);
pid_t run_pid(void);

void remove_tree(const char *path);

#define assert_killed_by(o, number)                                                                \
  assert_int_equal(WIFSIGNALED((o).status) ? WTERMSIG((o).status) : -1, number)
#define assert_exited_with(o, code)                                                                \
  assert_int_equal(WIFEXITED((o).status) ? WEXITSTATUS((o).status) : -1, code)

// In the child, where cmocka cannot report.
#define require(condition) ((condition) ? (void)0 : child_fails(#condition, __FILE__, __LINE__))
_Noreturn void child_fails(const char *condition, const char *file, int line);
