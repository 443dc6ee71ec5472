#include "tests/support/run.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  CHILD_SECONDS = 120,
  MOST_FILES = 64,
};

static char root[256]; // Holds stdout, stderr and the child's folder.
static char folder[sizeof root + 8];
static pid_t owner, child;
static char *texts[MOST_FILES];
static json_t *documents[MOST_FILES];
static size_t text_count, document_count;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

void remove_tree(const char *path) {
  nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void forget_run(void) {
  if (getpid() != owner) {
    return;
  }
  while (text_count) {
    free(texts[--text_count]);
  }
  while (document_count) {
    json_decref(documents[--document_count]);
  }
  remove_tree(root);
}

// Settings from the developer's shell, or from a batch system, must not reach the tests.
static void clean_environment(void) {
  static const char *const prefixes[] = {"KP",    "KOKKOS_", "OMP",   "MV2_",   "PMI",  "PALS_",
                                         "FLUX_", "JSM_",    "ALPS_", "SLURM_", "PBS_", "LSB_"};
  for (size_t i = 0; environ[i];) {
    bool unwanted = false;
    for (size_t k = 0; k < KP_COUNT(prefixes); k++) {
      unwanted |= kp_starts_with(environ[i], prefixes[k]);
    }
    char name[256];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(environ[i], "="), environ[i]);
    if (!unwanted || unsetenv(name)) {
      i++;
    }
  }
}

static void redirect(int descriptor, const char *path) {
  int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
  require(file >= 0 && dup2(file, descriptor) == descriptor && close(file) == 0);
}

static void become_child(const char *const *environment) {
  require(chdir(folder) == 0);
  redirect(STDOUT_FILENO, "../stdout");
  redirect(STDERR_FILENO, "../stderr");
  for (int number = 1; number < SIGSYS; number++) {
    (void)signal(number, SIG_DFL); // cmocka has handlers of its own.
  }
  struct rlimit core;
  getrlimit(RLIMIT_CORE, &core);
  core.rlim_cur = 0;
  setrlimit(RLIMIT_CORE, &core);
  clean_environment();
  setenv("KP_OUTPUT", "out", 1);
  for (; environment && *environment; environment++) {
    require((strchr(*environment, '=') ? putenv((char *)*environment) : unsetenv(*environment)) ==
            0);
  }
  alarm(CHILD_SECONDS);
}

void run_start(void (*body)(void), const char *const *environment) {
  if (!owner) {
    assert_int_equal(atexit(forget_run), 0);
  }
  forget_run();
  owner = getpid();
  const char *temporary = getenv("TMPDIR");
  (void)snprintf(root, sizeof root, "%s/kp-test-XXXXXX", temporary ? temporary : "/tmp");
  assert_non_null(mkdtemp(root));
  (void)snprintf(folder, sizeof folder, "%s/work", root);
  assert_int_equal(mkdir(folder, 0700), 0);
  (void)fflush(NULL);
  child = fork();
  assert_true(child >= 0);
  if (child == 0) {
    become_child(environment);
    body();
    exit(0);
  }
}

pid_t run_pid(void) {
  return child;
}

const char *run_file(const char *name) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%s", *name == '/' ? "" : folder, name);
  FILE *file = fopen(path, "re");
  if (!file) {
    return NULL;
  }
  struct stat status;
  assert_int_equal(fstat(fileno(file), &status), 0);
  char *text = S_ISREG(status.st_mode) ? calloc((size_t)status.st_size + 1, 1) : NULL;
  if (text) {
    assert_int_equal(fread(text, 1, (size_t)status.st_size, file), status.st_size);
    assert_true(text_count < MOST_FILES);
    texts[text_count++] = text;
  }
  (void)fclose(file);
  return text;
}

const json_t *run_json(const char *name) {
  const char *text = run_file(name);
  if (!text) {
    return NULL;
  }
  json_error_t error;
  json_t *document = json_loads(text, JSON_REJECT_DUPLICATES, &error);
  if (!document) {
    fail_msg("%s, line %d: %s", name, error.line, error.text);
  }
  documents[document_count++] = document;
  return document;
}

const char *run_listing(void) {
  static char listing[4096];
  struct dirent **entries;
  int count = scandir(folder, &entries, NULL, alphasort);
  assert_true(count >= 0);
  int used = 0;
  listing[0] = '\0';
  for (int i = 0; i < count; i++) {
    if (entries[i]->d_name[0] != '.' && used < (int)sizeof listing / 2) {
      used += sprintf(listing + used, "%s%s", used ? " " : "", entries[i]->d_name);
    }
    free(entries[i]);
  }
  free(entries);
  return listing;
}

outcome run_wait(void) {
  outcome o = {.pid = child, .folder = folder};
  assert_int_equal(waitpid(child, &o.status, 0), child);
  o.out = run_file("../stdout");
  o.err = run_file("../stderr");
  o.summary = run_file("out.txt");
  o.profile = run_json("out.json");
  o.run = json_object_get(o.profile, "run");
  return o;
}

outcome run_to_any_end(void (*body)(void), const char *const *environment) {
  run_start(body, environment);
  return run_wait();
}

outcome run_function(void (*body)(void), const char *const *environment) {
  outcome o = run_to_any_end(body, environment);
  if (o.status) {
    (void)fprintf(stderr, "%.8000s\n", o.err);
  }
  assert_int_equal(o.status, 0);
  assert_string_equal(o.out, "");
  return o;
}

static const char *const *program_argv;

static void execute(void) {
  require(execvp(program_argv[0], (char *const *)program_argv) == 0);
}

outcome run_program(const char *const *argv, const char *const *environment) {
  program_argv = argv;
  return run_to_any_end(execute, environment);
}

void child_fails(const char *condition, const char *file, int line) {
  (void)fprintf(stderr, "%s:%d: in the child: %s\n", file, line, condition);
  _exit(97);
}
