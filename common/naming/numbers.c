#include "common/naming/numbers.h"

#include "common/naming/type_name.h"

static bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}

// Whether one of `words` ends at `end`, in any case. A word also starts at the hump in mgLevel.
static bool word_ends_at(const char *label, const char *end, const char *const *words) {
  const char *start = end;
  while (start > label && kp_is_letter(start[-1])) {
    start--;
    if (is_upper(*start) && start + 1 < end && !is_upper(start[1])) {
      break;
    }
  }
  for (; *words; words++) {
    size_t same = 0;
    while (start + same < end && (start[same] | ' ') == (*words)[same]) {
      same++;
    }
    if (start + same == end && !(*words)[same]) {
      return true;
    }
  }
  return false;
}

static bool source_file_ends_at(const char *label, const char *end) {
  static const char *const extensions[] = {".c",   ".cc",  ".cpp", ".cxx", ".C",   ".h",
                                           ".hh",  ".hpp", ".hxx", ".H",   ".cu",  ".cuh",
                                           ".hip", ".inl", ".ipp", ".tpp", ".f90", ".F90"};
  for (size_t i = 0; i < KP_COUNT(extensions); i++) {
    size_t bytes = strlen(extensions[i]);
    if ((size_t)(end - label) > bytes && memcmp(end - bytes, extensions[i], bytes) == 0) {
      return true;
    }
  }
  return false;
}

// The name of a file or a module may hold any number.
static bool is_in_launch_site(const kp_number *number) {
  const char *site = strstr(number->label, "(lambda at ");
  site = site ? site : strstr(number->label, " @ ");
  return site && site < number->start && (strchr(site, ':') || strstr(site, "+0x"));
}

// `word_end` is where the punctuation before the number starts. The role is still the last one's.
static bool is_place(const kp_number *number, const char *word_end) {
  static const char *const words[] = {"line", "ln", NULL};
  const char *label = number->label;
  const char *start = number->start;
  size_t before = (size_t)(start - label);
  bool is_column = number->role == KP_NUMBER_PLACE && number->gap + 1 == start && start[-1] == ':';
  bool numbers_lambda = before && ((start[-1] == '#' && *number->end == '}') ||
                                   (before > 1 && kp_starts_with(start - 2, "$_")));
  bool is_offset = before && start[-1] == '+' && kp_starts_with(start, "0x");
  bool ends_site = before && start[-1] == ':' && is_in_launch_site(number);
  return is_column || ends_site || numbers_lambda || is_offset ||
         source_file_ends_at(label, word_end) || word_ends_at(label, word_end, words) ||
         (before > 1 && kp_starts_with(start - 2, "::"));
}

static kp_number_role role_of(const kp_number *number) {
  static const char *const naming[] = {"level", "lvl",    "lev", "l", "depth",
                                       "order", "degree", "dim", NULL};
  const char *label = number->label;
  const char *start = number->start;
  const char *word_end = start;
  while (word_end > label && strchr(" _-:=#([", word_end[-1])) {
    word_end--;
  }
  if (is_place(number, word_end)) {
    return KP_NUMBER_PLACE;
  }
  if (number->depth) {
    bool in_word = kp_is_word_byte(start[-1]);
    return in_word ? KP_NUMBER_NAMING : KP_NUMBER_TEMPLATE;
  }
  if (kp_is_letter(*number->end) || word_ends_at(label, word_end, naming) ||
      is_in_launch_site(number)) {
    return KP_NUMBER_NAMING;
  }
  if (start > label && kp_is_letter(start[-1])) {
    // In a type's name it is part of an identifier, like that of a work tag.
    bool in_type = number->follows_template || *number->end == '<' || *number->end == '/';
    // Kokkos Kernels tells its kernels apart as Axpby::S1, Axpby::S2 and so on.
    in_type |= start - label > 2 && kp_starts_with(start - 3, "::");
    return in_type && !number->in_view_label ? KP_NUMBER_NAMING : KP_NUMBER_ENDING;
  }
  return KP_NUMBER_COUNTER;
}

static const char *past_digits(const char *at, bool in_template) {
  bool hex = kp_starts_with(at, "0x");
  at += hex ? 2 : 1;
  while (kp_is_digit(*at) || (*at == '.' && kp_is_digit(at[1])) ||
         ((hex || in_template) && kp_is_letter(*at))) {
    at++;
  }
  return at;
}

// The end of the number that starts at `at`, or `at` itself.
static const char *number_end(const kp_number *number, const char *at) {
  bool starts_value = number->depth && !kp_is_word_byte(at[-1]);
  if (kp_is_digit(*at) || (starts_value && *at == '-' && kp_is_digit(at[1]))) {
    return past_digits(at, starts_value);
  }
  static const char *const truths[] = {"true", "false", NULL};
  const char *end = starts_value ? at + kp_prefix_bytes(at, truths) : at;
  return kp_is_word_byte(*end) ? at : end;
}

static void follow_brackets(kp_number *number, const char *at) {
  // A View's label, in square brackets, is the user's text whatever it holds.
  if (!number->depth && (*at == '[' || *at == ']')) {
    number->in_view_label = *at == '[' && !kp_starts_with(at, "[with ");
  } else if (*at == '<' && !number->in_view_label) {
    bool is_arrow_or_sign = at[1] == ' ' || kp_starts_with(at, "<- ");
    number->depth += !is_arrow_or_sign && strchr(at, '>');
  } else if (*at == '>' && number->depth) {
    number->depth--;
    number->follows_template = true;
  }
}

bool kp_number_next(kp_number *number) {
  const char *at = number->gap = number->end;
  for (; *at && number_end(number, at) == at; at++) {
    follow_brackets(number, at);
  }
  number->start = at;
  number->end = number_end(number, at);
  if (*at) {
    number->role = role_of(number);
  }
  return *at;
}
