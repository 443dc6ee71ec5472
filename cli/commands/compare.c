#include "cli/command.h"
#include "cli/compare/outputs.h"
#include "cli/io/terminal.h"
#include "common/text/parts.h"

#include <stdlib.h>
#include <unistd.h>

typedef enum {
  AS_TABLE,
  AS_CSV,
  AS_HTML,
  FORMAT_COUNT,
} format;

typedef struct {
  const char *by, *path;
  format format;
  const kp_study_table *table; // Of the CSV. NULL for the runs.
  size_t most_rows;
  bool weak;
} request;

// Without a name, it goes by the output's extension.
static format format_of(const char *name, const char *path) {
  static const char *const names[FORMAT_COUNT] = {"table", "csv", "html"};
  const char *dot = path ? strrchr(path, '.') : NULL;
  KP_LOCAL_OUT(others, 64);
  for (format i = 0; i < FORMAT_COUNT; i++) {
    if (kp_is_choice(name || !dot ? name : dot + 1, names[i], &others)) {
      return i;
    }
  }
  if (name) {
    exit(kp_bad_usage(&kp_compare_command, "'%s' is not a format. They are: %s", name,
                      kp_out_string(&others)));
  }
  return AS_TABLE;
}

static const kp_study_table *table_named(const char *name) {
  KP_LOCAL_OUT(others, 64);
  for (const kp_study_table *table = kp_study_tables; table->key; table++) {
    if (kp_is_choice(name, table->key, &others)) {
      return table;
    }
  }
  if (!kp_is_choice(name, "runs", &others)) {
    exit(kp_bad_usage(&kp_compare_command, "'%s' is not a table. They are: %s", name,
                      kp_out_string(&others)));
  }
  return NULL;
}

static bool compare(kp_study *study, char *const *operands, size_t count, const request *wanted) {
  if (!kp_study_read(study, operands, count, wanted->path)) {
    return false;
  }
  kp_study_mark_runs(study);
  if (!kp_study_find_setups(study, wanted->by)) {
    return false;
  }
  bool to_stdout = !wanted->path || strcmp(wanted->path, "-") == 0;
  kp_display display = kp_terminal_display(to_stdout ? STDOUT_FILENO : -1);
  display.most_rows = wanted->most_rows;
  // Names in a file of data do not depend on the terminal.
  kp_out layout = {.display = wanted->format == AS_TABLE ? &display : NULL};
  kp_study_pair_rows(study, kp_text_fair_name_columns(&layout));
  kp_study_divide_time(study);
  kp_study_find_limits(study);

  kp_output output;
  if (!kp_output_open(&output, wanted->path)) {
    return false;
  }
  output.out.display = layout.display;
  if (wanted->format == AS_TABLE) {
    kp_study_write_text(&output.out, study);
  } else if (wanted->format == AS_CSV) {
    kp_study_write_csv(&output.out, study, wanted->table, isatty(output.descriptor));
  } else {
    kp_study_write_page(&output.out, study, wanted->most_rows);
  }
  return kp_output_finish(&output, !study->memory.arena.failed, "to compare the runs");
}

static int run(int argc, char **argv) {
  static const struct option options[] = {
      {"by", required_argument, NULL, 'B'},
      {"weak", no_argument, NULL, 'W'},
      {"format", required_argument, NULL, 'f'},
      {"table", required_argument, NULL, 'T'},
      {"top", required_argument, NULL, 'n'},
      {"output", required_argument, NULL, 'o'},
      {0},
  };
  request wanted = {.table = kp_study_tables};
  const char *format_name = NULL;
  bool names_table = false;
  for (int option;
       (option = kp_next_option(&kp_compare_command, argc, argv, "f:n:o:", options)) != -1;) {
    if (option == 'W') {
      wanted.weak = true;
    } else if (option == 'T') {
      wanted.table = table_named(optarg);
      names_table = true;
    } else if (option == 'n') {
      wanted.most_rows = kp_parse_top(&kp_compare_command, optarg);
    } else {
      *(option == 'B' ? &wanted.by : option == 'f' ? &format_name : &wanted.path) = optarg;
    }
  }
  wanted.format = format_of(format_name, wanted.path);
  if (wanted.format == AS_CSV ? wanted.most_rows > 0 : names_table) {
    return kp_bad_usage(&kp_compare_command, "%s",
                        wanted.format == AS_CSV ? "--top is not for CSV, which has all rows"
                                                : "--table is only for --format csv");
  }
  if (optind == argc) {
    return kp_bad_usage(&kp_compare_command, "name the runs' profiles, or folders of them");
  }
  kp_study study;
  kp_study_init(&study, wanted.weak);
  bool done = compare(&study, argv + optind, (size_t)(argc - optind), &wanted);
  kp_scratch_release(&study.memory);
  return done ? KP_EXIT_DONE : KP_EXIT_TROUBLE;
}

const kp_command kp_compare_command = {
    "compare",
    "Show how many runs scale, and what limits them",
    "usage: kp compare RUN... [--by WHAT] [--weak] [--format table|csv|html] [-o OUT]\n"
    "\n"
    "Sorts profiles into runs, finds what varies between them, and shows the time, speed-up and\n"
    "efficiency of the whole run and of each kernel, region and MPI call. Findings divide the "
    "loss\n"
    "among serial code, MPI, imbalance and kernels. RUN is a profile, a run's KP_OUTPUT, or a\n"
    "folder with its subfolders. Repeats give a median and a spread.\n"
    "\n"
    "  --by WHAT            threads, ranks, label, command, device, run, or a variable's name\n"
    "  --weak               The problem grows with the cores, so the ideal time is constant\n"
    "  -f, --format FORMAT  table, csv or html. By default OUT's extension says, or else table\n"
    "  --table TABLE        What the CSV holds: kernels (the default), regions, mpi or runs\n"
    "  -n, --top N          Show N kernels, regions and MPI calls\n"
    "  -o, --output FILE    Write here instead of to stdout\n"
    "\n"
    "Examples:\n"
    "  kp compare study/\n"
    "  kp compare ranks-*/ --weak -o scaling.html\n"
    "  kp compare study/ --by OMP_PROC_BIND --format csv\n",
    .run = run,
};
