#include "cli/run/flags.h"

#include "cli/command.h"
#include "cli/run/variable.h"
#include "common/base/out.h"

#include <stdlib.h>
#include <strings.h>

enum {
  FLAG_LIBRARY = 256,
  FLAG_VARIABLE,
  FIRST_OPTION,
};

// Those with an optional value are on or off.
static const struct {
  const char *name;
  int value;
} library_options[] = {
    {"output", required_argument}, // First, for -o.
    {"label", required_argument},      {"log", required_argument},
    {"log-ranks", required_argument},  {"log-filter", required_argument},
    {"log-events", required_argument}, {"log-format", required_argument},
    {"snapshot", required_argument},   {"stacks", optional_argument},
    {"fence", required_argument},      {"clock", required_argument},
    {"sample", required_argument},     {"filter", required_argument},
    {"timeline", optional_argument},   {"interval", required_argument},
    {"signals", optional_argument},    {"mpi", optional_argument},
    {"max-memory", required_argument}, {"sample-seed", required_argument},
};

static bool is_on_or_off(const char *word) {
  static const char *const words[] = {"on", "off", "1", "0", "true", "false", "yes", "no"};
  for (size_t i = 0; i < KP_COUNT(words); i++) {
    if (strcasecmp(word, words[i]) == 0) {
      return true;
    }
  }
  return false;
}

// getopt takes an optional value only after "=". The last word is always the program.
static const char *value_of_flag(int argc, char **argv) {
  if (optarg) {
    return optarg;
  }
  return optind + 1 < argc && is_on_or_off(argv[optind]) ? argv[optind++] : "on";
}

static void set_option(const char *name, const char *value) {
  KP_LOCAL_OUT(variable, 64);
  kp_out_text(&variable, "KP_");
  for (const char *c = name; *c; c++) {
    kp_out_char(&variable, (char)(*c == '-' ? '_' : *c - 'a' + 'A'));
  }
  setenv(kp_out_string(&variable), value, 1);
}

static const char *variable_named(const char *name) {
  if (strcasecmp(name, KP_NEW_VARIABLE) == 0) {
    return KP_NEW_VARIABLE;
  }
  if (strcasecmp(name, KP_OLD_VARIABLE) == 0) {
    return KP_OLD_VARIABLE;
  }
  kp_bad_usage(&kp_run_command,
               "--variable is " KP_NEW_VARIABLE " or " KP_OLD_VARIABLE ", not '%s'", name);
  return NULL;
}

bool kp_run_flags_read(kp_run_flags *flags, int argc, char **argv) {
  struct option options[KP_COUNT(library_options) + 3] = {
      {"library", required_argument, NULL, FLAG_LIBRARY},
      {"variable", required_argument, NULL, FLAG_VARIABLE}};
  for (size_t i = 0; i < KP_COUNT(library_options); i++) {
    options[i + 2] = (struct option){library_options[i].name, library_options[i].value, NULL,
                                     FIRST_OPTION + (int)i};
  }
  *flags = (kp_run_flags){0};
  for (int flag; (flag = kp_next_option(&kp_run_command, argc, argv, "+o:", options)) != -1;) {
    if (optarg && optarg == argv[optind - 1] && strcmp(optarg, "--") == 0) {
      kp_bad_usage(&kp_run_command, "%s needs a value", argv[optind - 2]);
      return false;
    }
    const char *value = value_of_flag(argc, argv);
    if (flag == FLAG_LIBRARY) {
      flags->library = value;
    } else if (flag == FLAG_VARIABLE) {
      flags->variable = variable_named(value);
      if (!flags->variable) {
        return false;
      }
    } else {
      const char *name = library_options[flag == 'o' ? 0 : flag - FIRST_OPTION].name;
      flags->shapes_trace |= kp_starts_with(name, "log-");
      set_option(name, value);
    }
  }
  flags->command_line = argv + optind;
  if (optind == argc) {
    kp_bad_usage(&kp_run_command, "name the program to run");
  }
  return optind < argc;
}
