// The self-check: runs workload.cpp with fences and with activity, and holds kp's times against the
// program's own. Usage: self_check device|host WORKLOAD VARIABLE
#include "tests/support/run.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
  SKIPPED = 77
};

static const double TOLERANCE = 0.05;

static const char *workload, *variable;
static unsigned comparisons, failures;

// The rest of the workload's line that starts with this word, or "".
static const char *printed(const outcome *o, const char *word) {
  static char value[256];
  value[0] = '\0';
  for (const char *line = o->out; line; line = strchr(line, '\n')) {
    line += *line == '\n';
    if (kp_starts_with(line, word) && line[strlen(word)] == ' ') {
      const char *rest = line + strlen(word) + 1;
      (void)snprintf(value, sizeof value, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
  }
  return value;
}

static double printed_number(const outcome *o, const char *word) {
  return *printed(o, word) ? strtod(printed(o, word), NULL) : NAN;
}

// Without a mode, no tool is loaded. The tool's slow work would be in the program's times only.
static outcome run_workload(const char *part, const char *mode) {
  char tool[4200];
  char device_time[64];
  (void)snprintf(tool, sizeof tool, mode ? "%s=%s" : "%s", variable, KP_LIBRARY);
  (void)snprintf(device_time, sizeof device_time, "KP_DEVICE_TIME=%s", mode ? mode : "fence");
  return run_program(WITH(workload, part), WITH(tool, device_time, "KP_LOG=off", "KP_SNAPSHOT=off",
                                                "KP_INTERVAL=off", "OMP_NUM_THREADS=1"));
}

static double figure(const json_t *object, const char *key) {
  const json_t *value = json_object_get(object, key);
  return json_is_number(value) ? json_number_value(value) : NAN;
}

static bool has_text(const json_t *object, const char *key, const char *text) {
  const char *value = json_string_value(json_object_get(object, key));
  return value && strcmp(value, text) == 0;
}

static void count(const char *mode, const char *what, bool holds, const char *details) {
  comparisons++;
  failures += !holds;
  printf("%-4s %-8s %-28s %s\n", holds ? "ok" : "FAIL", mode, what, details);
}

// Returns the relative error.
static double compare(const char *mode, const char *what, double kp_ns, double own_ns) {
  char details[128];
  double error = kp_ns / own_ns - 1;
  (void)snprintf(details, sizeof details, "kp %8.3f ms, the program %8.3f ms, %+.1f%%", kp_ns / 1e6,
                 own_ns / 1e6, 100 * error);
  count(mode, what, fabs(error) <= TOLERANCE, details);
  return fabs(error);
}

static void compare_exactly(const char *mode, const char *what, double found, double wanted) {
  char details[128];
  (void)snprintf(details, sizeof details, "kp %.0f, expected %.0f", found, wanted);
  count(mode, what, found == wanted, details);
}

// Over the rows of a kind that lie directly in a region.
static double sum_in(const outcome *o, const char *list, const char *region, const char *kind,
                     const char *key) {
  const json_t *rows = json_object_get(o->profile, list);
  double sum = 0;
  for (size_t i = 0; i < json_array_size(rows); i++) {
    const json_t *row = json_array_get(rows, i);
    const char *outermost = json_string_value(json_array_get(json_object_get(row, "path"), 0));
    if (outermost && strcmp(outermost, region) == 0 && has_text(row, "kind", kind)) {
      sum += figure(row, key);
    }
  }
  return sum;
}

static double compare_times(const outcome *o, const char *mode, bool has_activity) {
  static const char *const paths[] = {
      "kernel>spin", "reduction>sum", "upload>device <- host", "download>host <- device",
      "library",     "graph"};
  const char *key = has_activity ? "device_ns" : "total_ns";
  double worst = 0;
  for (size_t i = 0; i < KP_COUNT(paths); i++) {
    char region[32];
    (void)snprintf(region, sizeof region, "%.*s", (int)strcspn(paths[i], ">"), paths[i]);
    // The last two are not there on every back end.
    if (strchr(paths[i], '>') || *printed(o, region)) {
      worst = fmax(worst, compare(mode, region, figure(find_node(o->profile, paths[i]), key),
                                  printed_number(o, region)));
    }
  }
  double own_ns = printed_number(o, "streams");
  double first_ns = figure(find_node(o->profile, "streams>first stream"), key);
  double second_ns = figure(find_node(o->profile, "streams>second stream"), key);
  if (has_activity && !isnan(own_ns)) {
    worst = fmax(worst, compare(mode, "first of two streams", first_ns, own_ns));
    worst = fmax(worst, compare(mode, "second, beside it", second_ns, own_ns));
  } else if (!isnan(own_ns)) {
    worst = fmax(worst, compare(mode, "two streams, in turn", first_ns + second_ns, own_ns));
  }
  return worst;
}

static void check_records(const outcome *o, const char *mode) {
  static const char *const losses[] = {"dropped_records", "untimed_records", "unmatched_records"};
  double bytes = printed_number(o, "copied-bytes");
  double calls = figure(find_node(o->profile, "library"), "calls");
  compare_exactly(mode, "fences", figure(o->run, "tool_fences"), 1);
  compare_exactly(mode, "bytes to the device",
                  sum_in(o, "device_copies", "upload", "host_to_device", "bytes"), bytes);
  compare_exactly(mode, "bytes to the host",
                  sum_in(o, "device_copies", "download", "device_to_host", "bytes"), bytes);
  compare_exactly(mode, "the library's kernels",
                  sum_in(o, "device_work", "library", "kernel", "calls"), calls);
  if (*printed(o, "graph")) {
    compare_exactly(mode, "graph nodes", sum_in(o, "device_work", "graph", "graph_node", "calls"),
                    2 * calls);
  }
  for (size_t i = 0; i < KP_COUNT(losses); i++) {
    compare_exactly(mode, losses[i], figure(o->run, losses[i]), 0);
  }
}

typedef struct {
  const char *mode;
  bool has_activity;
  double worst_error, launch_ns;
} result;

static result check_mode(const char *mode, bool expects_activity) {
  outcome o = run_workload("work", mode);
  result r = {mode, has_text(o.run, "device_time", "activity"), NAN, NAN};
  bool is_right = !o.status && has_text(o.run, "device_time", expects_activity ? mode : "fence");
  count(mode, expects_activity ? "runs with activity" : "runs with fences", is_right,
        is_right ? "" : o.err);
  if (o.profile) {
    r.worst_error = compare_times(&o, mode, r.has_activity);
  }
  if (r.has_activity) {
    check_records(&o, mode);
  }
  o = run_workload("launches", mode);
  r.launch_ns = printed_number(&o, "launch");
  if (r.has_activity) {
    compare_exactly(mode, "dropped at full speed", figure(o.run, "dropped_records"), 0);
  }
  return r;
}

static bool is_host(const char *space) {
  return !strcmp(space, "Serial") || !strcmp(space, "OpenMP") || !strcmp(space, "Threads") ||
         !strcmp(space, "HPX");
}

int main(int argc, char **argv) {
  if (argc != 4) {
    (void)fprintf(stderr, "usage: %s device|host WORKLOAD VARIABLE\n", argv[0]);
    return 2;
  }
  bool needs_device = strcmp(argv[1], "device") == 0;
  workload = argv[2];
  variable = argv[3];
  outcome bare = run_workload("launches", NULL);
  char setting[600];
  int used = snprintf(setting, sizeof setting, "Kokkos %s", printed(&bare, "kokkos"));
  used += snprintf(setting + used, sizeof setting - (size_t)used, ", %s", printed(&bare, "space"));
  if (*printed(&bare, "gpu")) {
    (void)snprintf(setting + used, sizeof setting - (size_t)used, ", %s", printed(&bare, "gpu"));
  }
  if (needs_device && !*printed(&bare, "space")) {
    printf("Skipped: Kokkos does not start here, even without kp. Is there a GPU?\n%s", bare.err);
    return SKIPPED;
  }
  if (needs_device && is_host(printed(&bare, "space"))) {
    printf("Skipped: %s has no device. Set Kokkos_ROOT to a Kokkos for your GPU.\n", setting);
    return SKIPPED;
  }
  bool is_cuda = strcmp(printed(&bare, "space"), "Cuda") == 0;
  double bare_ns = printed_number(&bare, "launch");
  result results[2];
  results[0] = check_mode("fence", false);
  results[1] = check_mode("activity", is_cuda);

  printf("\nkp " KP_VERSION " self-check %s: %u of %u checks hold\n%s\n",
         failures ? "FAILED" : "passed", comparisons - failures, comparisons, setting);
  printf("no tool:  %.2f us a launch\n", bare_ns / 1e3);
  for (const result *r = results; r < results + KP_COUNT(results); r++) {
    printf("%s:%*s %.2f us a launch (%+.2f), times within %.1f%%%s\n", r->mode,
           (int)(8 - strlen(r->mode)), "", r->launch_ns / 1e3, (r->launch_ns - bare_ns) / 1e3,
           100 * r->worst_error, r > results && !r->has_activity ? ", fell back to fence" : "");
  }
  return failures != 0;
}
