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

static void put_char(kp_out *out, char c, bool for_shell) {
  if (for_shell && !kp_is_letter(c) && !kp_is_digit(c) && (unsigned char)c < 0x80 &&
      !strchr("/._-+:@%,", c)) {
    kp_out_char(out, '\\');
  }
  kp_out_char(out, c);
}

static void put_text(kp_out *out, const char *text, bool for_shell) {
  for (; *text; text++) {
    put_char(out, *text, for_shell);
  }
}

void kp_pattern_put_for_shell(kp_out *out, const char *text) {
  put_text(out, text, true);
}

// A field never adds a folder.
static void put_field(kp_out *out, const char *text, bool for_shell) {
  for (; *text; text++) {
    put_char(out, (char)(*text == '/' ? '_' : *text), for_shell);
  }
}

// Returns whether the rank was among the fields.
static bool put_pattern(kp_out *out, const char *pattern, bool for_shell) {
  bool has_rank = false;
  for (const char *at = pattern; *at; at++) {
    char field = (char)(*at == '%' ? *++at : '\0');
    has_rank |= field == 'r';
    switch (for_shell && field && strchr("hpr", field) ? '*' : field) {
    case '*':
      kp_out_char(out, '*');
      break;
    case 'e':
      put_field(out, kp_process.program, for_shell);
      break;
    case 'h':
      put_field(out, kp_process.host, for_shell);
      break;
    case 'j':
      put_field(out, *kp_process.job ? kp_process.job : "0", for_shell);
      break;
    case 'p':
      kp_out_format(out, "%d", kp_process.pid);
      break;
    case 'r':
      kp_out_decimal(out, kp_process_rank());
      break;
    default:
      put_char(out, *at, for_shell);
    }
  }
  return has_rank;
}

void kp_pattern_expand(kp_out *out, const char *pattern, const char *extension, kp_rank_rule rule) {
  bool for_shell = rule == KP_ANY_RANK;
  if (*pattern != '/' && *kp_process.folder) {
    put_text(out, kp_process.folder, for_shell);
    kp_out_text(out, kp_process.folder[1] ? "/" : "");
  }
  bool has_rank = put_pattern(out, pattern, for_shell);
  bool is_folder = kp_ends_with(pattern, "/");
  if (is_folder) {
    put_pattern(out, KP_DEFAULT_PATTERN, for_shell);
  }
  struct stat status;
  bool is_device = !stat(kp_out_string(out), &status) && S_ISCHR(status.st_mode);
  bool needed = !has_rank && !is_device && kp_process_has_peers();
  if (rule == KP_RANK_ALWAYS || (needed && rule != KP_RANK_NEVER)) {
    put_pattern(out, "-r%r", for_shell);
  }
  kp_out_text(out, is_folder ? extension : "");
}
