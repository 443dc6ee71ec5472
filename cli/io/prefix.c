#include "cli/io/prefix.h"

#include "common/base/out.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

static void put_pattern(kp_out *out, const char *prefix) {
  for (const char *at = prefix; *at; at++) {
    if (at[0] == '%' && at[1] && strchr("ehprj%", at[1])) {
      kp_out_char(out, *++at == '%' ? '%' : '*');
    } else {
      kp_out_text(out, strchr("*?[\\", *at) ? "\\" : "");
      kp_out_char(out, *at);
    }
  }
}

static bool ends_in_rank(const char *path, const char *extension) {
  const char *end = path + strlen(path) - strlen(extension);
  while (kp_is_digit(end[-1])) {
    end--;
  }
  return memcmp(end - 2, "-r", 2) == 0;
}

static int compare_paths(const void *a, const void *b) {
  return strverscmp(*(char *const *)a, *(char *const *)b);
}

// Returns when the last of them was written, or -1 if there is none.
static double find(glob_t *files, const char *prefix, bool of_ranks, const char *extension) {
  KP_LOCAL_OUT(pattern, 2 * PATH_MAX);
  put_pattern(&pattern, prefix);
  kp_out_format(&pattern, "%s%s", of_ranks ? "-r[0-9]*" : "", extension);
  *files = (glob_t){0};
  if (glob(kp_out_string(&pattern), GLOB_NOSORT, NULL, files)) {
    return -1;
  }
  double written_s = -1;
  size_t kept = 0;
  for (size_t i = 0; i < files->gl_pathc; i++) {
    char *path = files->gl_pathv[i];
    struct stat status;
    if ((of_ranks && !ends_in_rank(path, extension)) || stat(path, &status)) {
      free(path);
      continue;
    }
    files->gl_pathv[kept++] = path;
    written_s = fmax(written_s,
                     fmax((double)status.st_mtim.tv_sec, 0) + (double)status.st_mtim.tv_nsec / 1e9);
  }
  files->gl_pathc = kept;
  qsort(files->gl_pathv, kept, sizeof *files->gl_pathv, compare_paths);
  return written_s;
}

bool kp_prefix_find(glob_t *files, const char *prefix, const char *extension, bool *passed_over) {
  glob_t whole;
  glob_t ranks;
  double whole_s = find(&whole, prefix, false, extension);
  // A placeholder at the end has matched the ranks' files too.
  size_t bytes = strlen(prefix);
  bool is_open_ended = bytes > 1 && prefix[bytes - 2] == '%' && whole_s >= 0;
  double ranks_s = find(&ranks, prefix, true, extension);
  bool takes_ranks = !is_open_ended && ranks_s > whole_s;
  *passed_over = !is_open_ended && whole_s >= 0 && ranks_s >= 0;
  *files = takes_ranks ? ranks : whole;
  globfree(takes_ranks ? &whole : &ranks);
  if (!files->gl_pathc) {
    globfree(files);
    return false;
  }
  return true;
}
