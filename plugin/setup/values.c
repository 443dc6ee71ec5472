#include "plugin/setup/values.h"

#include "plugin/host/process.h"
#include "plugin/setup/pattern.h"

#include <math.h>
#include <regex.h>

enum {
  LONGEST_WORD = 48,
  LEAST_MEMORY_BYTES = 1 << 20,
};

typedef struct {
  const char *text;
  size_t bytes;
} word;

static int fold(char c) {
  if (c >= 'A' && c <= 'Z') {
    return c - 'A' + 'a';
  }
  return c == '-' ? '_' : c;
}

size_t kp_spelling_distance(const char *a, size_t a_bytes, const char *b, size_t b_bytes) {
  a_bytes = KP_MIN(a_bytes, LONGEST_WORD);
  b_bytes = KP_MIN(b_bytes, LONGEST_WORD);
  size_t row[LONGEST_WORD + 1];
  for (size_t j = 0; j <= b_bytes; j++) {
    row[j] = j;
  }
  for (size_t i = 0; i < a_bytes; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b_bytes; j++) {
      size_t replaced = diagonal + (fold(a[i]) != fold(b[j - 1]));
      diagonal = row[j];
      row[j] = KP_MIN(replaced, KP_MIN(row[j], row[j - 1]) + 1);
    }
  }
  return row[b_bytes];
}

// The text up to the next `separator`, without surrounding blanks. *rest is NULL after the last.
static word next_word(const char **rest, char separator) {
  const char *start = *rest + strspn(*rest, " \t\r\n");
  const char *end = strchrnul(start, separator);
  *rest = *end ? end + 1 : NULL;
  while (end > start && strchr(" \t\r\n", end[-1])) {
    end--;
  }
  return (word){start, (size_t)(end - start)};
}

static word trimmed(const char *text) {
  return next_word(&text, '\0');
}

// The position of the keyword nearest to `given`.
static unsigned nearest_keyword(word given, const char *keywords, word *nearest, size_t *distance) {
  unsigned best = 0;
  *distance = SIZE_MAX;
  *nearest = given;
  for (unsigned i = 0; keywords; i++) {
    word keyword = next_word(&keywords, '|');
    size_t edits = kp_spelling_distance(given.text, given.bytes, keyword.text, keyword.bytes);
    if (edits < *distance) {
      *distance = edits;
      *nearest = keyword;
      best = i;
    }
  }
  return best;
}

static bool is_among(word given, const char *keywords) {
  word nearest;
  size_t distance;
  nearest_keyword(given, keywords, &nearest, &distance);
  return distance == 0;
}

static word plain_on_off(word given) {
  if (is_among(given, "on|1|true|yes")) {
    return (word){"on", 2};
  }
  return is_among(given, "off|0|false|no") ? (word){"off", 3} : given;
}

static bool find_keyword(word given, const char *keywords, unsigned *position, kp_out *problem) {
  word nearest;
  size_t distance;
  given = plain_on_off(given);
  if (is_among(given, "off") && is_among((word){"never", 5}, keywords)) {
    given = (word){"never", 5};
  }
  unsigned best = nearest_keyword(given, keywords, &nearest, &distance);
  if (distance == 0) {
    *position = best;
    return true;
  }
  kp_out_text(problem, "did you mean \"");
  kp_out_bytes(problem, nearest.text, nearest.bytes);
  kp_out_format(problem, "\"? It takes %s", keywords);
  return false;
}

bool kp_parse_keyword(const char *text, const char *keywords, void *field, kp_out *problem) {
  return find_keyword(trimmed(text), keywords, field, problem);
}

bool kp_parse_keyword_set(const char *text, const char *keywords, void *field, kp_out *problem) {
  unsigned set = 0;
  while (text) {
    word given = next_word(&text, ',');
    unsigned position = 0;
    if (given.bytes && !find_keyword(given, keywords, &position, problem)) {
      return false;
    }
    set |= given.bytes ? 1U << position : 0;
  }
  *(unsigned *)field = set;
  return true;
}

bool kp_parse_mode_or_set(const char *text, const char *keywords, void *field, kp_out *problem) {
  unsigned set = 1;
  if (!is_among(plain_on_off(trimmed(text)), "on") &&
      !kp_parse_keyword_set(text, keywords, &set, problem)) {
    return false;
  }
  if (!set || (set > 2 && (set & 3))) {
    kp_out_format(problem, "it takes one of the first two of %s, or a list of the rest", keywords);
    return false;
  }
  *(unsigned *)field = set;
  return true;
}

bool kp_parse_text(const char *text, const char *keywords, void *field, kp_out *problem) {
  (void)keywords;
  (void)problem;
  *(const char **)field = text;
  return true;
}

bool kp_parse_regex(const char *text, const char *keywords, void *field, kp_out *problem) {
  regex_t regex;
  int error = regcomp(&regex, text, REG_EXTENDED | REG_NOSUB);
  if (error) {
    char cause[128];
    regerror(error, &regex, cause, sizeof cause);
    kp_out_format(problem, "not a POSIX extended regular expression (%s)", cause);
    return false;
  }
  regfree(&regex);
  return kp_parse_text(text, keywords, field, problem);
}

bool kp_parse_path(const char *text, const char *keywords, void *field, kp_out *problem) {
  if (!kp_pattern_is_valid(text)) {
    kp_out_text(problem, "the fields are %e, %h, %p, %r and %j, and %% is a percent sign");
    return false;
  }
  return kp_parse_text(text, keywords, field, problem);
}

bool kp_parse_log_target(const char *text, const char *keywords, void *field, kp_out *problem) {
  word given = plain_on_off(trimmed(text));
  if (is_among(given, "stdout")) {
    kp_out_text(problem, "the tool never writes to stdout; did you mean \"stderr\"? For a file of "
                         "that name, write ./stdout");
    return false;
  }
  if (is_among(given, "off")) {
    text = "off";
  } else if (is_among(given, "on|stderr")) {
    text = "stderr";
  } else if (!strpbrk(text, "./%")) {
    word nearest;
    size_t distance;
    nearest_keyword(given, "stderr|off", &nearest, &distance);
    if (distance <= nearest.bytes / 3) {
      kp_out_format(problem, "did you mean \"%s\"? For a file of that name, start it with ./",
                    nearest.bytes == 3 ? "off" : "stderr");
      return false;
    }
  }
  return kp_parse_path(text, keywords, field, problem);
}

// Reads digits with an optional fraction, whatever the locale. NaN if there are none.
static double take_number(word *rest) {
  double value = 0;
  double scale = 0;
  bool any = false;
  for (; rest->bytes; rest->text++, rest->bytes--) {
    if (*rest->text == '.' && scale == 0) {
      scale = 1;
    } else if (kp_is_digit(*rest->text)) {
      value = value * 10 + (*rest->text - '0');
      scale *= 10;
      any = true;
    } else {
      break;
    }
  }
  for (; rest->bytes && *rest->text == ' '; rest->bytes--) {
    rest->text++;
  }
  return any ? value / fmax(scale, 1) : NAN;
}

bool kp_parse_ranks(const char *text, const char *keywords, void *field, kp_out *problem) {
  (void)keywords;
  bool included = is_among(trimmed(text), "all");
  for (const char *rest = included ? NULL : text; rest;) {
    word range = next_word(&rest, ',');
    double first = take_number(&range);
    double last = first;
    if (range.bytes && *range.text == '-') {
      size_t skipped = 1 + strspn(range.text + 1, " ");
      range = (word){range.text + skipped, range.bytes - KP_MIN(range.bytes, skipped)};
      last = take_number(&range);
    }
    if (range.bytes || !(first <= last) || first != floor(first) || last != floor(last)) {
      kp_out_text(problem, "it takes \"all\", or a list such as 0,4-7");
      return false;
    }
    included |= kp_process_rank() >= first && kp_process_rank() <= last;
  }
  *(bool *)field = included;
  return true;
}

bool kp_parse_count(const char *text, const char *keywords, void *field, kp_out *problem) {
  (void)keywords;
  word rest = trimmed(text);
  double count = take_number(&rest);
  if (rest.bytes || !(count >= 1 && count <= 1e15) || count != floor(count)) {
    kp_out_text(problem, "it takes a whole number, at least 1");
    return false;
  }
  *(uint64_t *)field = (uint64_t)count;
  return true;
}

bool kp_parse_seconds(const char *text, const char *keywords, void *field, kp_out *problem) {
  (void)keywords;
  word rest = trimmed(text);
  bool off = is_among(plain_on_off(rest), "off");
  double seconds = off ? 0 : take_number(&rest);
  if (!off && !(is_among(rest, "|s") && seconds < 1e9)) {
    kp_out_text(problem, "it takes \"off\", or a number of seconds such as 60 or 0.5");
    return false;
  }
  *(double *)field = seconds;
  return true;
}

bool kp_parse_memory_size(const char *text, const char *keywords, void *field, kp_out *problem) {
  (void)keywords;
  static const char *const units[] = {"|b", "k|kb|kib", "m|mb|mib", "g|gb|gib"};
  word rest = trimmed(text);
  double bytes = take_number(&rest);
  size_t unit = 0;
  for (; unit < KP_COUNT(units) && !is_among(rest, units[unit]); unit++) {
    bytes *= 1024;
  }
  if (unit == KP_COUNT(units) || !(bytes >= LEAST_MEMORY_BYTES && bytes < (double)SIZE_MAX / 8)) {
    kp_out_text(problem, "it takes a size of at least 1M, such as 512M or 2G");
    return false;
  }
  *(size_t *)field = (size_t)bytes;
  return true;
}
