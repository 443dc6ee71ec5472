// Most of the time of reading goes into making Jansson's values, so the members that are not wanted
// are cut out of the text first.
#include "cli/read/times_only.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
  TABLE_DEPTH = 1, // The brackets around a key of the document,
  ROW_DEPTH = 3,   // and around one of a table's row.
  LARGEST_FILE_BYTES = 1 << 30,
};

typedef struct {
  const char *text; // With its quotes.
  size_t bytes, depth;
} unwanted_key;

#define KEY(text, depth)                                                                           \
  { "\"" text "\"", sizeof(text) + 1, depth }

static const unwanted_key unwanted[] = {
    KEY("histogram", ROW_DEPTH),    KEY("min_ns", ROW_DEPTH),
    KEY("max_ns", ROW_DEPTH),       KEY("stddev_ns", ROW_DEPTH),
    KEY("p50_ns", ROW_DEPTH),       KEY("p99_ns", ROW_DEPTH),
    KEY("first_ns", ROW_DEPTH),     KEY("last_ns", ROW_DEPTH),
    KEY("sum_ns", ROW_DEPTH),       KEY("m2", ROW_DEPTH),
    KEY("usage", ROW_DEPTH),        KEY("spaces", TABLE_DEPTH),
    KEY("live", TABLE_DEPTH),       KEY("churn", TABLE_DEPTH),
    KEY("growth", TABLE_DEPTH),     KEY("memory_series", TABLE_DEPTH),
    KEY("phases", TABLE_DEPTH),     KEY("copies", TABLE_DEPTH),
    KEY("dual_views", TABLE_DEPTH),
};

static bool is_unwanted(const char *key, size_t bytes, size_t depth) {
  for (size_t i = 0; i < KP_COUNT(unwanted); i++) {
    if (unwanted[i].bytes == bytes && unwanted[i].depth == depth &&
        memcmp(unwanted[i].text, key, bytes) == 0) {
      return true;
    }
  }
  return false;
}

// These three stop at the zero that ends the text.
static const char *after_blanks(const char *at) {
  while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t') {
    at++;
  }
  return at;
}

static const char *after_string(const char *at) {
  for (at++; *at && *at != '"'; at++) {
    at += at[0] == '\\' && at[1];
  }
  return at + (*at == '"');
}

static const char *after_value(const char *at) {
  for (size_t depth = 0; *at && (depth || (*at != ',' && *at != '}' && *at != ']'));) {
    depth += *at == '{' || *at == '[';
    depth -= *at == '}' || *at == ']';
    at = *at == '"' ? after_string(at) : at + 1;
  }
  return at;
}

// In place. Returns the length of what is left.
static size_t cut_unwanted(char *text) {
  char *to = text;
  char *comma = NULL; // The last one, if only blanks have come since.
  size_t depth = 0;
  for (const char *at = text; *at;) {
    if (*at != '"') {
      depth += *at == '{' || *at == '[';
      depth -= *at == '}' || *at == ']';
      comma = *at == ',' ? to : *at > ' ' ? NULL : comma;
      *to++ = *at++;
      continue;
    }
    const char *end = after_string(at);
    size_t bytes = (size_t)(end - at);
    if (*after_blanks(end) == ':' && is_unwanted(at, bytes, depth)) {
      at = after_value(end);
      at += !comma && *at == ',';
      to = comma ? comma : to;
    } else {
      to = (char *)memmove(to, at, bytes) + bytes;
      at = end;
    }
    comma = NULL;
  }
  return (size_t)(to - text);
}

static bool read_cut(kp_profile *profile, FILE *file, size_t bytes, kp_problem *problem) {
  char *text = malloc(bytes + 1);
  FILE *cut = NULL;
  if (text && fread(text, 1, bytes, file) == bytes) {
    text[bytes] = '\0';
    cut = strlen(text) == bytes ? fmemopen(text, cut_unwanted(text), "r") : NULL;
  }
  bool done = cut && kp_profile_read(profile, cut, problem);
  if (cut) {
    (void)fclose(cut);
  }
  free(text);
  return done;
}

bool kp_profile_read_times(kp_profile *profile, FILE *file, kp_problem *problem) {
  struct stat status;
  if (!fstat(fileno(file), &status) && S_ISREG(status.st_mode) &&
      status.st_size < LARGEST_FILE_BYTES) {
    if (read_cut(profile, file, (size_t)status.st_size, problem)) {
      return true;
    }
    // A message must be about the file as it is.
    kp_profile_init(profile, profile->arena);
    rewind(file);
  }
  return kp_profile_read(profile, file, problem);
}
