#include "cli/command.h"
#include "cli/io/message.h"
#include "cli/io/output.h"
#include "cli/io/terminal.h"
#include "cli/read/load.h"
#include "cli/views/view.h"
#include "common/naming/shorten.h"
#include "common/text/summary.h"

#include <strings.h>

enum {
  FEWEST_NAME_COLUMNS = 24
};

static const kp_view *const views[] = {
    &kp_kernels_view, &kp_tree_view,   &kp_bottom_up_view, &kp_gaps_view,
    &kp_memory_view,  &kp_copies_view, &kp_ranks_view,
};

typedef struct {
  const char *view_name, *top, *pattern, *path;
  const kp_view *view; // NULL for the summary.
  kp_selection selection;
  size_t most_rows;
} request;

static bool choose_view(request *wanted) {
  const char *name = wanted->view_name ? wanted->view_name : kp_kernels_view.name;
  KP_LOCAL_OUT(names, 256);
  for (size_t i = 0; i < KP_COUNT(views); i++) {
    if (strcasecmp(name, views[i]->name) == 0) {
      wanted->view = views[i];
      return true;
    }
    kp_out_format(&names, "%s%s", i ? ", " : "", views[i]->name);
  }
  kp_bad_usage(&kp_report_command, "'%s' is not a view. The views are: %s", name,
               kp_out_string(&names));
  return false;
}

static bool choose_column(request *wanted) {
  KP_LOCAL_OUT(names, 256);
  for (const kp_sort_key *const *keys = wanted->view->keys; *keys; keys++) {
    const kp_sort_key *key = kp_sort_key_named(*keys, wanted->selection.sort);
    if (key) {
      wanted->selection.sort = key->name;
      return true;
    }
    kp_sort_keys_list(&names, *keys);
  }
  kp_bad_usage(&kp_report_command, "the %s view cannot be sorted by '%s'. Its columns are: %s",
               wanted->view->name, wanted->selection.sort, kp_out_string(&names));
  return false;
}

static bool compile_filter(request *wanted, regex_t *filter) {
  int error = regcomp(filter, wanted->pattern, REG_EXTENDED | REG_NOSUB);
  if (error) {
    char cause[128];
    regerror(error, filter, cause, sizeof cause);
    kp_bad_usage(&kp_report_command, "--filter '%s' is not a regular expression: %s",
                 wanted->pattern, cause);
    return false;
  }
  wanted->selection.filter = filter;
  return true;
}

static bool understand(request *wanted, regex_t *filter) {
  if (wanted->top && !kp_parse_row_count(wanted->top, &wanted->most_rows)) {
    kp_bad_usage(&kp_report_command, "--top needs a whole number above 0, not '%s'", wanted->top);
    return false;
  }
  if (!wanted->view_name && !wanted->top && !wanted->pattern && !wanted->selection.sort) {
    return true;
  }
  return choose_view(wanted) && (!wanted->selection.sort || choose_column(wanted)) &&
         (!wanted->pattern || compile_filter(wanted, filter));
}

static void write_view(kp_out *out, kp_profile *profile, const request *wanted) {
  // Wider names would push the kernels' own figures off the page.
  size_t columns = kp_text_name_columns(out, profile);
  columns = KP_MIN(columns, KP_MAX(kp_page_columns(out) * 2 / 5, FEWEST_NAME_COLUMNS));
  kp_shorten_names(&profile->names, profile->arena, columns);
  kp_text_headline(out, profile);
  if (!wanted->view->write(out, profile, &wanted->selection)) {
    kp_out_char(out, '\n');
    if (wanted->pattern) {
      kp_sentence(out, 0, "Nothing matches '%s'.", wanted->pattern);
    } else {
      kp_sentence(out, 0, "%s", wanted->view->if_empty);
    }
  }
}

static bool report(kp_profile *profile, const request *wanted) {
  kp_output output;
  if (!kp_output_open(&output, wanted->path)) {
    return false;
  }
  kp_page page = kp_terminal_page(output.descriptor);
  if (wanted->view) {
    page.most_rows = wanted->most_rows;
    page.kept_column = wanted->selection.sort;
    output.out.page = &page;
    write_view(&output.out, profile, wanted);
  } else {
    bool is_plugins_page = page.columns == KP_PAGE_COLUMNS && page.bars == KP_NO_BARS;
    output.out.page = is_plugins_page ? NULL : &page;
    kp_summary_write(&output.out, profile);
  }
  if (profile->arena->failed) {
    kp_say("there is not enough memory for the report");
    kp_output_discard(&output);
    return false;
  }
  return kp_output_commit(&output);
}

static int run(int argc, char **argv) {
  static const struct option options[] = {
      {"view", required_argument, NULL, 'v'},   {"sort", required_argument, NULL, 's'},
      {"top", required_argument, NULL, 'n'},    {"filter", required_argument, NULL, 'f'},
      {"output", required_argument, NULL, 'o'}, {"job", required_argument, NULL, 'j'},
      {"by-device", no_argument, NULL, 'd'},    {0},
  };
  const char *job = NULL;
  bool by_device = false;
  request wanted = {.most_rows = SIZE_MAX};
  for (int option;
       (option = kp_next_option(&kp_report_command, argc, argv, "v:s:n:f:o:", options)) != -1;) {
    wanted.view_name = option == 'v' ? optarg : wanted.view_name;
    wanted.selection.sort = option == 's' ? optarg : wanted.selection.sort;
    wanted.top = option == 'n' ? optarg : wanted.top;
    wanted.pattern = option == 'f' ? optarg : wanted.pattern;
    job = option == 'j' ? optarg : job;
    by_device |= option == 'd';
    wanted.path = option == 'o' ? optarg : wanted.path;
  }
  if (optind == argc) {
    return kp_bad_usage(&kp_report_command, "name a profile, or a folder of them");
  }
  regex_t filter;
  if (kp_output_would_replace(wanted.path, argv + optind, (size_t)(argc - optind)) ||
      !understand(&wanted, &filter)) {
    return KP_EXIT_TROUBLE;
  }
  kp_loaded loaded;
  bool done =
      kp_load(&loaded, argv + optind, (size_t)(argc - optind),
              (kp_load_options){.pool_devices = !by_device, .excluded = wanted.path, .job = job}) &&
      report(&loaded.profile, &wanted);
  kp_unload(&loaded);
  if (wanted.selection.filter) {
    regfree(&filter);
  }
  return done ? KP_EXIT_DONE : KP_EXIT_TROUBLE;
}

const kp_command kp_report_command = {
    "report",
    "Print a profile's summary, or one view of it",
    "usage: kp report IN... [--view VIEW] [--sort COLUMN] [--top N] [--filter REGEX] [-o OUT]\n"
    "\n"
    "Prints the summary, or one view in full. IN is a profile or a folder of them; several are\n"
    "merged first. With --sort, --top or --filter alone, the view is kernels. Tables fit the\n"
    "terminal, or COLUMNS. NO_COLOR turns colour off.\n"
    "\n"
    "  -v, --view VIEW     kernels, tree, bottom-up, gaps, memory, copies or ranks\n"
    "  -s, --sort COLUMN   Such as total, calls, mean, p99 or name. A wrong one lists the view's\n"
    "  -n, --top N         Show N rows of each table, or under each row of a tree\n"
    "  -f, --filter REGEX  Show only the names that match this POSIX extended expression\n"
    "  --by-device         Where ranks have a GPU each, give each GPU number its own rows\n"
    "  --job ID            Take only the profiles of this job, or of this launch within it\n"
    "  -o, --output FILE   Write here instead of to stdout\n"
    "\n"
    "Examples:\n"
    "  kp report run.json\n"
    "  kp report run.json --sort p99 --top 10\n"
    "  kp report run.json --view bottom-up --filter 'spmv|dot'\n"
    "  kp report profiles/ --view ranks --sort max/mean\n",
    run,
};
