#include "plugin/options/options.h"

#include "common/base/escape.h"
#include "common/text/table.h"
#include "plugin/options/pattern.h"
#include "plugin/options/values.h"
#include "plugin/sys/console.h"
#include "plugin/sys/pool.h"
#include "plugin/sys/process.h"
#include "plugin/sys/warnings.h"

#include <stdlib.h>
#include <unistd.h>

#define PREFIX "KP_"
#define BLANKS " \t\r\n"

kp_settings kp_options;

typedef struct {
  const char *name;     // Without the prefix.
  const char *fallback; // The default; NULL for none, in an option that is a text.
  kp_value_parser *parse;
  void *field;
  const char *values; // The keywords, or what the help shows in their place.
  const char *meaning;
} option;

static const option options[] = {
    {"OUTPUT", KP_DEFAULT_PATTERN, kp_parse_path, &kp_options.output, "PREFIX",
     "Where PREFIX.txt and PREFIX.json go. %e is the program, %h the host, %p the pid, %r the rank "
     "and %j the job."},
    {"LABEL", NULL, kp_parse_text, &kp_options.label, "TEXT", "A name for this run."},
    {"LOG", "stderr", kp_parse_log_target, &kp_options.log, "stderr|off|PATH",
     "Where the trace goes. PATH takes the same % fields."},
    {"LOG_RANKS", "0", kp_parse_ranks, &kp_options.log_ranks, "all|LIST",
     "The ranks that trace, as in 0,4-7."},
    {"LOG_FILTER", NULL, kp_parse_regex, &kp_options.log_filter, "REGEX",
     "Trace only the names that match. All are still measured."},
    {"LOG_EVENTS", "kernels,regions,sections,copies,memory", kp_parse_keyword_set,
     &kp_options.log_events, "kernels|regions|sections|copies|memory|fences|dualviews|marks|all",
     "The events to trace, joined by commas."},
    {"LOG_FORMAT", "classic", kp_parse_keyword, &kp_options.log_format, "classic|timed|stable",
     "timed adds the name and duration to end lines. stable leaves out ids and addresses."},
    {"SNAPSHOT", "auto", kp_parse_mode_or_set, &kp_options.snapshot, "auto|off|cpu|rss|pss",
     "CPU and process memory per kernel and region. auto measures as many calls as fit in 10 ms "
     "plus 1% of the run. A list of cpu, rss and pss measures those on every call."},
    {"STACKS", "off", kp_parse_keyword, &kp_options.stacks, "off|on",
     "Record the function, file and line of each allocation."},
    {"FENCE", "auto", kp_parse_keyword, &kp_options.fence, "auto|always|never",
     "auto fences only once an asynchronous device is in use. With never, its times are launch "
     "times."},
    {"SAMPLE", "1", kp_parse_count, &kp_options.sample, "N",
     "Fence and time one launch in N of each kernel. Calls stay exact, and totals are estimates."},
    {"SAMPLE_SEED", "1", kp_parse_count, &kp_options.sample_seed, "N",
     "Another seed times other launches."},
    {"FILTER", NULL, kp_parse_regex, &kp_options.filter, "REGEX",
     "Kernels whose names do not match are not traced, timed, fenced or passed to the next tool."},
    {"TIMELINE", "off", kp_parse_keyword, &kp_options.timeline, "off|on",
     "Record every event to PREFIX.timeline, for kp export --format perfetto."},
    {"CLOCK", "auto", kp_parse_keyword, &kp_options.clock, "auto|monotonic",
     "auto reads the cycle counter where Linux trusts it, and else CLOCK_MONOTONIC."},
    {"INTERVAL", "auto", kp_parse_interval, &kp_options.interval_seconds, "auto|off|DURATION",
     "Save the summary and the profile on the way, so that even SIGKILL leaves them. auto does so "
     "now and then from inside a callback. A duration such as 30s or 1m starts a thread for it."},
    {"SIGNALS", "on", kp_parse_keyword, &kp_options.signals, "off|on|crashes|all",
     "Save the profile when a fatal signal arrives. crashes handles only faults and abort. all "
     "also "
     "handles the signals that on leaves to an embedded Python."},
    {"MPI", "off", kp_parse_keyword, &kp_options.mpi, "off|on",
     "on is your word that every rank loads the tool: the ranks then write one profile, inside "
     "MPI_Finalize. off sends no MPI message."},
    {"MAX_MEMORY", "256M", kp_parse_memory_size, &kp_options.max_memory_bytes, "SIZE",
     "The cap on the tool's own memory."},
};

// The text that each option now has. Static memory serves first, so no mapping has to succeed.
static const char *current[KP_COUNT(options)];
static char first_texts[4096];
static kp_pool texts = {
    .arena = {first_texts, first_texts + sizeof first_texts, kp_pool_refill, false},
    .use = KP_POOL_WORK};
static bool arguments_given, arguments_are_shared;

// As an argument, KP_LOG_EVENTS is log-events.
static void put_name(kp_out *out, const option *o, bool as_argument) {
  kp_out_text(out, as_argument ? "" : PREFIX);
  for (const char *c = o->name; *c; c++) {
    int lowered = *c == '_' ? '-' : *c - 'A' + 'a';
    kp_out_char(out, (char)(as_argument ? lowered : *c));
  }
}

static const option *nearest_option(const char *name, size_t bytes, size_t *distance) {
  const option *nearest = options;
  *distance = SIZE_MAX;
  for (const option *o = options; o < options + KP_COUNT(options); o++) {
    size_t edits = kp_spelling_distance(name, bytes, o->name, strlen(o->name));
    if (edits < *distance) {
      *distance = edits;
      nearest = o;
    }
  }
  return nearest;
}

// `text` must last.
static bool set(const option *o, const char *text, kp_out *problem) {
  if (!text || !text[strspn(text, BLANKS)]) {
    text = o->fallback;
  }
  if (!text) {
    *(const char **)o->field = NULL;
  } else if (!o->parse(text, o->values, o->field, problem)) {
    return false;
  }
  current[o - options] = text;
  return true;
}

// `setting` reads name=value; the name's prefix is `skipped` bytes long.
static void apply(const char *setting, size_t skipped, bool as_argument) {
  const char *name = setting + skipped;
  size_t name_bytes = strcspn(name, "=");
  size_t distance;
  const option *o = nearest_option(name, name_bytes, &distance);
  KP_LOCAL_OUT(problem, 256);
  if (distance && as_argument && arguments_are_shared) {
    return;
  }
  if (distance || !name[name_bytes]) {
    put_name(&problem, o, as_argument);
    kp_warn(KP_WARN_BAD_OPTION, "%s is not an option, and is ignored. Did you mean %s%s?",
            kp_excerpt_of(setting).text, kp_out_string(&problem), name[name_bytes] ? "" : "=...");
    return;
  }
  const char *value = name + name_bytes + 1;
  const char *kept = kp_arena_copy(&texts.arena, value, strlen(value));
  if (!kept || !set(o, kept, &problem)) {
    const char *instead = current[o - options];
    kp_warn(KP_WARN_BAD_OPTION, "%s: %s. Going on with %s.", kp_excerpt_of(setting).text,
            kept ? kp_out_string(&problem) : "no memory to keep it",
            instead ? kp_excerpt_of(instead).text : "none");
  }
}

void kp_options_read_environment(void) {
  KP_LOCAL_OUT(unused, 1);
  for (size_t i = 0; i < KP_COUNT(options); i++) {
    set(&options[i], NULL, &unused);
  }
  for (char **variable = environ; variable && *variable; variable++) {
    if (kp_starts_with(*variable, PREFIX)) {
      apply(*variable, strlen(PREFIX), false);
    }
  }
}

// From the command line Kokkos passes the program first; from KOKKOS_TOOLS_ARGS it does not.
static bool is_program(const char *first) {
  const char *variable = getenv("KOKKOS_TOOLS_ARGS");
  if (variable && *first && kp_starts_with(variable + strspn(variable, BLANKS), first)) {
    return false;
  }
  size_t name_bytes = strcspn(first, "=");
  return !first[name_bytes] || memchr(first, '/', name_bytes);
}

static void apply_argument(const char *argument) {
  size_t skipped = strspn(argument, "-");
  bool as_variable = kp_starts_with(argument + skipped, PREFIX);
  apply(argument, skipped + (as_variable ? strlen(PREFIX) : 0), !as_variable);
}

void kp_options_share_arguments(void) {
  arguments_are_shared = true;
}

void kp_options_read_arguments(int argc, char **argv, bool too_late) {
  for (int i = 0; i < argc && argv && argv[i]; i++) {
    if (!*argv[i] || (i == 0 && is_program(argv[0]))) {
      continue;
    }
    if (too_late) {
      kp_warn(KP_WARN_BAD_OPTION, "%s came after the first event, and is ignored.",
              kp_excerpt_of(argv[i]).text);
    } else {
      arguments_given = true;
      apply_argument(argv[i]);
    }
  }
}

static void note_doubled_extension(void) {
  const char *prefix = kp_options.output.text;
  bool has_extension = kp_ends_with(prefix, ".json") || kp_ends_with(prefix, ".txt");
  if (has_extension && !kp_options.output.is_folder && !kp_process_rank()) {
    kp_console_say("note: KP_OUTPUT is a prefix, so .json and .txt are added to %s.",
                   kp_excerpt_of(prefix).text);
  }
}

void kp_options_finish(void) {
  const char *variable = arguments_given ? NULL : getenv("KOKKOS_TOOLS_ARGS");
  char *rest = variable ? kp_arena_copy(&texts.arena, variable, strlen(variable)) : NULL;
  while (rest) {
    const char *argument = strsep(&rest, BLANKS);
    if (*argument) {
      apply_argument(argument);
    }
  }
  note_doubled_extension();
}

void kp_options_write_help(kp_out *out) {
  kp_out_text(out, "kp " KP_VERSION ": traces and times Kokkos kernels, and tracks memory.\n"
                   "Set an option in the environment (KP_LOG_EVENTS=all), or as a tool argument,\n"
                   "which wins (--kokkos-tools-args=\"log-events=all\").\n");
  for (const option *o = options; o < options + KP_COUNT(options); o++) {
    kp_out_text(out, "\n  ");
    put_name(out, o, false);
    kp_out_text(out, ", ");
    put_name(out, o, true);
    kp_out_format(out, "=%s\n", o->values);
    KP_LOCAL_OUT(text, 512);
    kp_out_format(&text, "%s Default: %s.", o->meaning, o->fallback ? o->fallback : "none");
    kp_paragraph(out, "", 6, kp_out_string(&text));
  }
}
