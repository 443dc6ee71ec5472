#include "cli/command.h"
#include "cli/html/page.h"
#include "cli/io/message.h"
#include "cli/io/output.h"
#include "cli/read/load.h"

static bool write_page(kp_profile *profile, const char *path) {
  kp_output output;
  if (!kp_output_open(&output, path)) {
    return false;
  }
  if (!kp_page_write(&output.out, profile)) {
    kp_output_discard(&output);
    kp_say("there is not enough memory to make the page");
    return false;
  }
  return kp_output_commit(&output);
}

static int run(int argc, char **argv) {
  static const struct option options[] = {
      {"output", required_argument, NULL, 'o'}, {"job", required_argument, NULL, 'j'}, {0}};
  const char *path = NULL;
  const char *job = NULL;
  for (int option; (option = kp_next_option(&kp_html_command, argc, argv, "o:", options)) != -1;) {
    *(option == 'o' ? &path : &job) = optarg;
  }
  if (optind == argc) {
    return kp_bad_usage(&kp_html_command, "name a profile, or a folder of them");
  }
  if (kp_output_would_replace(path, argv + optind, (size_t)(argc - optind))) {
    return KP_EXIT_TROUBLE;
  }
  kp_loaded loaded;
  bool done = kp_load(&loaded, argv + optind, (size_t)(argc - optind),
                      (kp_load_options){.pool_devices = true, .excluded = path, .job = job}) &&
              write_page(&loaded.profile, path);
  kp_unload(&loaded);
  return done ? KP_EXIT_DONE : KP_EXIT_TROUBLE;
}

const kp_command kp_html_command = {
    "html",
    "Make one web page that works offline",
    "usage: kp html IN... [-o OUT.html]\n"
    "\n"
    "Makes one web page that works offline: findings, kernels, a flame graph, memory and ranks.\n"
    "IN is a profile, or a folder of them. Several are merged first.\n"
    "\n"
    "  --job ID           Take only the profiles of this job, or of this launch within it\n"
    "  -o, --output FILE  Write here instead of to stdout\n"
    "\n"
    "Examples:\n"
    "  kp html kp-app-node1-4242.json -o app.html\n"
    "  kp html profiles/ -o job.html\n",
    run,
};
