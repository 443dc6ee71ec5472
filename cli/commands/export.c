#include "cli/export/export.h"
#include "cli/command.h"
#include "cli/io/message.h"
#include "cli/io/output.h"
#include "cli/read/load.h"

#include <strings.h>
#include <unistd.h>

// Says what there is, if `name` is NULL or none of them.
static const kp_export_format *format_named(const char *name) {
  KP_LOCAL_OUT(known, 256);
  for (const kp_export_format *format = kp_export_formats; format->name; format++) {
    if (name && strcasecmp(name, format->name) == 0) {
      return format;
    }
    kp_out_format(&known, "%s%s", known.used ? ", " : "", format->name);
  }
  if (name) {
    kp_bad_usage(&kp_export_command, "'%s' is not a format. There are %s", name,
                 kp_out_string(&known));
  } else {
    kp_bad_usage(&kp_export_command, "choose a --format: %s", kp_out_string(&known));
  }
  return NULL;
}

static const char *table_named(const char *name) {
  KP_LOCAL_OUT(known, 256);
  for (const char *const *table = kp_csv_tables; *table; table++) {
    if (strcasecmp(name, *table) == 0) {
      return *table;
    }
    kp_out_format(&known, "%s%s", known.used ? ", " : "", *table);
  }
  kp_bad_usage(&kp_export_command, "'%s' is not a table. There are %s", name,
               kp_out_string(&known));
  return NULL;
}

static bool write_profile(kp_output *output, const kp_export_format *format, const char *table,
                          const char *job, char *const *operands, size_t count) {
  kp_loaded loaded;
  bool done =
      kp_load(&loaded, operands, count, (kp_load_options){.excluded = output->path, .job = job});
  if (done) {
    if (!format->marks_estimates && kp_export_has_estimates(&loaded.profile)) {
      kp_say_warning("some times are estimates from sampling, which the %s format cannot mark",
                     format->name);
    }
    format->write(&output->out, &loaded.profile,
                  (kp_export_options){table, isatty(output->descriptor)});
    if (loaded.memory.arena.failed) {
      kp_say("there is not enough memory to export the profile");
      done = false;
    }
  }
  kp_unload(&loaded);
  return done;
}

static int export_to(const char *path, const kp_export_format *format, const char *table,
                     const char *job, char *const *operands, size_t count) {
  kp_output output;
  if (kp_output_would_replace(path, operands, count) || !kp_output_open(&output, path)) {
    return KP_EXIT_TROUBLE;
  }
  if (format->convert ? format->convert(&output.out, operands, count)
                      : write_profile(&output, format, table, job, operands, count)) {
    return kp_output_commit(&output) ? KP_EXIT_DONE : KP_EXIT_TROUBLE;
  }
  kp_output_discard(&output);
  return KP_EXIT_TROUBLE;
}

static int run(int argc, char **argv) {
  static const struct option options[] = {{"format", required_argument, NULL, 'f'},
                                          {"table", required_argument, NULL, 't'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"job", required_argument, NULL, 'j'},
                                          {0}};
  const char *format_name = NULL;
  const char *table = NULL;
  const char *path = NULL;
  const char *job = NULL;
  for (int option;
       (option = kp_next_option(&kp_export_command, argc, argv, "f:o:", options)) != -1;) {
    if (option == 'f') {
      format_name = optarg;
    } else if (option == 'o') {
      path = optarg;
    } else if (option == 'j') {
      job = optarg;
    } else {
      table = table_named(optarg);
      if (!table) {
        return KP_EXIT_TROUBLE;
      }
    }
  }
  const kp_export_format *format = format_named(format_name);
  if (!format) {
    return KP_EXIT_TROUBLE;
  }
  if (table && format->write != kp_export_csv) {
    return kp_bad_usage(&kp_export_command, "--table goes with --format csv only");
  }
  if (job && format->convert) {
    return kp_bad_usage(&kp_export_command, "--job picks among profiles, not timelines");
  }
  if (optind == argc) {
    return kp_bad_usage(&kp_export_command, "name the files to export, or a folder of them");
  }
  return export_to(path, format, table, job, argv + optind, (size_t)(argc - optind));
}

const kp_command kp_export_command = {
    "export",
    "Write a profile in another tool's format",
    "usage: kp export IN... --format FORMAT [--table TABLE] [-o OUT]\n"
    "\n"
    "Writes a profile for spreadsheets (csv), for scripts that read kokkos-tools' output\n"
    "(kokkos-json, kp-reader), for Hatchet (hatchet) or for flame graphs (folded). IN is a\n"
    "profile or a folder of them. Several are merged first, and times are then sums over ranks.\n"
    "perfetto takes the .timeline files of KP_TIMELINE=on instead, and makes one trace of them.\n"
    "\n"
    "  -f, --format FORMAT  csv, kokkos-json, kp-reader, hatchet, folded or perfetto\n"
    "  --table TABLE        For csv: kernels (the default), regions, sections, fences, tree,\n"
    "                       gaps, copies, spaces, live or ranks\n"
    "  --job ID             Take only the profiles of this job, or of this launch within it\n"
    "  -o, --output FILE    Write here instead of to stdout\n"
    "\n"
    "Examples:\n"
    "  kp export run.json --format csv -o kernels.csv\n"
    "  kp export profiles/ --format kokkos-json -o timer.json\n"
    "  kp export run.json --format folded | flamegraph.pl --countname ns > run.svg\n"
    "  kp export run-r*.timeline --format perfetto -o trace.json\n",
    run,
};
