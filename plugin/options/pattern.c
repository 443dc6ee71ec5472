#include "plugin/options/pattern.h"

#include "common/base/hash.h"
#include "plugin/sys/process.h"

#include <sys/stat.h>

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
static bool put_pattern(kp_out *out, const char *pattern, unsigned rank, bool for_shell) {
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
      kp_out_decimal(out, rank);
      break;
    default:
      put_char(out, *at, for_shell);
    }
  }
  return has_rank;
}

// Likewise.
static bool put_path(kp_out *out, kp_pattern pattern, unsigned rank, bool for_shell) {
  const char *text = pattern.text;
  if (*text == '~') {
    put_text(out, kp_process.home, for_shell);
    text++;
  } else if (*text != '/' && *kp_process.folder) {
    put_text(out, kp_process.folder, for_shell);
    kp_out_text(out, kp_process.folder[1] ? "/" : "");
    text += strcmp(text, ".") == 0;
  }
  bool has_rank = put_pattern(out, text, rank, for_shell);
  if (pattern.is_folder) {
    kp_out_text(out, kp_ends_with(kp_out_string(out), "/") ? "" : "/");
    put_pattern(out, KP_DEFAULT_PATTERN, rank, for_shell);
  }
  return has_rank;
}

bool kp_pattern_read(kp_pattern *pattern, const char *text, kp_out *problem) {
  for (const char *at = text; (at = strchr(at, '%')); at += 2) {
    if (!at[1] || !strchr("ehprj%", at[1])) {
      kp_out_text(problem, "the fields are %e, %h, %p, %r and %j, and %% is a percent sign");
      return false;
    }
  }
  if (*text == '~' && (!*kp_process.home || (text[1] && text[1] != '/'))) {
    kp_out_text(problem, "only ~/ stands for a folder, and it needs HOME. Write the path in full");
    return false;
  }
  KP_LOCAL_OUT(path, PATH_MAX);
  put_path(&path, (kp_pattern){text, false}, kp_process_rank(), false);
  struct stat status;
  *pattern = (kp_pattern){text, kp_ends_with(text, "/") || (!stat(kp_out_string(&path), &status) &&
                                                            S_ISDIR(status.st_mode))};
  return true;
}

bool kp_pattern_expand(kp_out *out, kp_pattern pattern, kp_rank_rule rule) {
  bool has_rank = put_path(out, pattern, kp_process_rank(), rule == KP_ANY_RANK);
  bool adds_rank =
      rule == KP_RANK_ALWAYS || (rule != KP_RANK_NEVER && !has_rank && kp_process_has_peers());
  put_pattern(out, adds_rank ? "-r%r" : "", kp_process_rank(), rule == KP_ANY_RANK);
  kp_out_string(out);
  return adds_rank;
}

uint64_t kp_pattern_hash(kp_pattern pattern) {
  KP_LOCAL_OUT(path, PATH_MAX);
  put_path(&path, pattern, 0, false);
  return kp_hash_bytes(path.data, path.used, 0);
}
