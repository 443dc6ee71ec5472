#include "cli/command.h"
#include "cli/io/output.h"
#include "cli/read/load.h"
#include "common/json/profile_json.h"

static int run(int argc, char **argv) {
  static const struct option options[] = {
      {"output", required_argument, NULL, 'o'}, {"job", required_argument, NULL, 'j'}, {0}};
  const char *path = NULL;
  const char *job = NULL;
  for (int option; (option = kp_next_option(&kp_merge_command, argc, argv, "o:", options)) != -1;) {
    *(option == 'o' ? &path : &job) = optarg;
  }
  if (optind == argc) {
    return kp_bad_usage(&kp_merge_command, "name the profiles, or a folder of them");
  }
  kp_loaded loaded;
  kp_output output;
  bool done = kp_load(&loaded, argv + optind, (size_t)(argc - optind),
                      (kp_load_options){.merge_one = true, .excluded = path, .job = job}) &&
              kp_output_open(&output, path);
  if (done) {
    kp_profile_write_json(&output.out, &loaded.profile);
    done = kp_output_commit(&output);
  }
  kp_unload(&loaded);
  return done ? KP_EXIT_DONE : KP_EXIT_TROUBLE;
}

const kp_command kp_merge_command = {
    "merge",
    "Make one profile from those of many ranks",
    "usage: kp merge IN... [-o OUT.json]\n"
    "\n"
    "Makes one profile from those of many ranks, as KP_MPI=on does inside the job. IN is a\n"
    "profile, merged or not, or a folder of them.\n"
    "\n"
    "  -o, --output FILE  Write here instead of to stdout\n"
    "  --job ID           Take only the profiles of this job, or of this launch within it\n"
    "\n"
    "Examples:\n"
    "  kp merge kp-app-*-r*.json -o job.json\n"
    "  kp merge profiles/ -o job.json\n",
    run,
};
