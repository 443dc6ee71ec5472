#include "cli/read/parse.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LARGEST_FILE_BYTES ((size_t)2000 << 20)
#define SAVED_AS_UTF_16 "it was saved as UTF-16, but a profile is UTF-8"
#define TOO_LARGE "it is larger than the 2,000 MiB that kp reads"

// A profile's values take 12 times its size, and a list of nothing but histograms 30 times.
enum {
  MOST_GROWTH = 40,
  SPARE_BYTES = 16 << 20,
};

// Jansson's allocator takes no context.
static struct {
  FILE *file;
  kp_arena *arena;
  kp_problem *problem;
  jmp_buf on_failure;
  size_t read_bytes, allocated_bytes, newlines;
  // The text without the blanks around it:
  char first, last;
  size_t end, last_line;
} input;

void kp_problem_set(kp_problem *problem, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(problem->text, sizeof problem->text, format, arguments);
  va_end(arguments);
}

// Jansson takes a failed read or allocation for bad JSON, or carries on without the bytes. So it is
// never told of one; all that it holds is in the arena.
static _Noreturn void give_up(const char *cause) {
  kp_problem_set(input.problem, "%s", cause);
  longjmp(input.on_failure, 1);
}

static void *allocate(size_t bytes) {
  input.allocated_bytes += bytes;
  if (input.allocated_bytes > SPARE_BYTES + (uint64_t)MOST_GROWTH * input.read_bytes) {
    input.problem->foreign = true;
    give_up("it would take over 40 times its size in memory, so it is not a profile");
  }
  void *memory = kp_arena_alloc(input.arena, bytes);
  if (!memory) {
    give_up(KP_NO_MEMORY_TO_READ);
  }
  return memory;
}

static void free_nothing(void *memory) {
  (void)memory;
}

static void refuse_other_formats(const char *start, size_t bytes) {
  static const struct {
    const char *magic, *cause;
  } formats[] = {
      {"\xff\xfe", SAVED_AS_UTF_16},
      {"\xfe\xff", SAVED_AS_UTF_16},
      {"\x1f\x8b", "it is gzipped. Unpack it with gunzip"},
      {"BZh", "it is compressed. Unpack it with bunzip2"},
      {"\xfd\x37zXZ", "it is compressed. Unpack it with unxz"},
      {"\x28\xb5\x2f\xfd", "it is compressed. Unpack it with unzstd"},
      {"PK\3\4", "it is a zip archive. Unpack it with unzip"},
  };
  for (size_t i = 0; i < KP_COUNT(formats); i++) {
    size_t length = strlen(formats[i].magic);
    if (bytes >= length && memcmp(start, formats[i].magic, length) == 0) {
      give_up(formats[i].cause);
    }
  }
}

static size_t read_more(void *buffer, size_t room, void *unused) {
  (void)unused;
  char *text = buffer;
  size_t bytes = fread(text, 1, room, input.file);
  if (ferror(input.file) || input.read_bytes + bytes > LARGEST_FILE_BYTES) {
    give_up(ferror(input.file) ? strerror(errno) : TOO_LARGE);
  }
  if (!input.read_bytes) {
    refuse_other_formats(text, bytes);
  }
  if (!input.read_bytes && bytes >= 3 && memcmp(text, BYTE_ORDER_MARK, 3) == 0) {
    bytes -= 3;
    memmove(text, text + 3, bytes);
  }
  for (size_t i = 0; i < bytes; i++) {
    input.newlines += text[i] == '\n';
    if (text[i] != ' ' && text[i] != '\t' && text[i] != '\r' && text[i] != '\n') {
      *(input.end ? &input.last : &input.first) = text[i];
      input.end = input.read_bytes + i + 1;
      input.last_line = input.newlines + 1;
    }
  }
  input.read_bytes += bytes;
  return bytes;
}

// A cut inside a word or a character makes that invalid, before Jansson comes to the end.
static bool is_cut_short(const json_error_t *error) {
  size_t position = (size_t)error->position;
  char rest[4096];
  while (input.end <= position + 1 && read_more(rest, sizeof rest, NULL)) {
  }
  return json_error_code(error) == json_error_premature_end_of_input ||
         (json_error_code(error) != json_error_end_of_input_expected && input.end <= position + 1 &&
          input.last != '}');
}

static void explain(const json_error_t *error, kp_problem *problem) {
  if (!input.end) {
    kp_problem_set(problem, "it is empty");
  } else if (input.first != '{' && input.first != '[') {
    kp_problem_set(problem, "it is not a kp profile, nor any JSON object. Profiles end in .json");
  } else if (json_error_code(error) == json_error_stack_overflow) {
    kp_problem_set(problem,
                   "its lists and objects nest more than 2,048 deep, so it is not a profile");
  } else if (json_error_code(error) == json_error_null_character) {
    kp_problem_set(problem, "line %d has \\u0000 in a string, which no name can hold", error->line);
  } else if (is_cut_short(error)) {
    kp_problem_set(problem, "it is cut short: the JSON breaks off at line %zu", input.last_line);
  } else {
    kp_problem_set(problem, "it is not valid JSON: line %d, column %d: %s", error->line,
                   error->column, error->text);
  }
}

static const json_t *parse(void) {
  if (setjmp(input.on_failure)) {
    return NULL;
  }
  struct stat status;
  if (!fstat(fileno(input.file), &status) && (uint64_t)status.st_size > LARGEST_FILE_BYTES) {
    give_up(TOO_LARGE);
  }
  json_error_t error;
  // Another program may have written a large sum of squares without an exponent.
  const json_t *root = json_load_callback(read_more, NULL, JSON_DECODE_INT_AS_REAL, &error);
  if (!root) {
    explain(&error, input.problem);
  }
  return root;
}

const json_t *kp_parse_json(FILE *file, kp_arena *arena, kp_problem *problem) {
  memset(&input, 0, sizeof input);
  input.file = file;
  input.arena = arena;
  input.problem = problem;
  json_set_alloc_funcs(allocate, free_nothing);
  const json_t *root = parse();
  json_set_alloc_funcs(malloc, free);
  return root;
}
