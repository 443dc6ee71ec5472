#include "plugin/setup/pattern.h"

#include "plugin/host/process.h"

#include <sys/stat.h>

bool kp_pattern_is_valid(const char *pattern) {
  for (const char *at = pattern; (at = strchr(at, '%')); at += 2) {
    if (!at[1] || !strchr("ehprj%", at[1])) {
      return false;
    }
  }
  return true;
}

// A field never adds a folder.
static void put_field(kp_out *out, const char *text) {
  for (; *text; text++) {
    kp_out_char(out, (char)(*text == '/' ? '_' : *text));
  }
}

// Returns whether the rank was among the fields.
static bool put_pattern(kp_out *out, const char *pattern) {
  bool has_rank = false;
  for (const char *at = pattern; *at; at++) {
    switch (*at == '%' ? *++at : '\0') {
    case 'e':
      put_field(out, kp_process.program);
      break;
    case 'h':
      put_field(out, kp_process.host);
      break;
    case 'j':
      put_field(out, *kp_process.job ? kp_process.job : "0");
      break;
    case 'p':
      kp_out_format(out, "%d", kp_process.pid);
      break;
    case 'r':
      kp_out_decimal(out, kp_process_rank());
      has_rank = true;
      break;
    default:
      kp_out_char(out, *at);
    }
  }
  return has_rank;
}

void kp_pattern_expand(kp_out *out, const char *pattern, const char *extension) {
  if (*pattern != '/' && *kp_process.folder) {
    kp_out_format(out, "%s%s", kp_process.folder, kp_process.folder[1] ? "/" : "");
  }
  bool has_rank = put_pattern(out, pattern);
  bool is_folder = kp_ends_with(pattern, "/");
  if (is_folder) {
    put_pattern(out, KP_DEFAULT_PATTERN);
  }
  struct stat status;
  bool is_device = !stat(kp_out_string(out), &status) && S_ISCHR(status.st_mode);
  if (!has_rank && !is_device && kp_process_has_peers()) {
    kp_out_format(out, "-r%u", kp_process_rank());
  }
  kp_out_text(out, is_folder ? extension : "");
}
