#include "plugin/sys/debug_info.h"

#include "common/base/out.h"
#include "plugin/sys/io.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

// libdw's interface, declared here so that the library builds without it. Its two structures
// that callers allocate are opaque to us, and given more room than they need.
typedef struct {
  void *opaque[8];
} die, attribute;

typedef int find_debug_file(void *module, void **user, const char *name, uint64_t base,
                            const char *path, const char *link, uint32_t crc, char **found_path);

typedef struct {
  void (*find_elf)(void);
  find_debug_file *find_debuginfo;
  void *section_address, *debuginfo_path;
} callbacks;

enum {
  TAG_INLINED_SUBROUTINE = 0x1d,
  TAG_SUBPROGRAM = 0x2e,
  AT_NAME = 0x03,
  AT_CALL_FILE = 0x58,
  AT_CALL_LINE = 0x59,
  AT_LINKAGE_NAME = 0x6e,
  DEEPEST_SEARCH = 96,
};

// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations.
#define LIBDW_FUNCTIONS(X)                                                                         \
  X(void *, dwfl_begin, (const callbacks *))                                                       \
  X(void, dwfl_end, (void *))                                                                      \
  X(void, dwfl_linux_proc_find_elf, (void))                                                        \
  X(int, dwfl_linux_proc_report, (void *, pid_t))                                                  \
  X(int, dwfl_report_end, (void *, void *, void *))                                                \
  X(void *, dwfl_addrmodule, (void *, uint64_t))                                                   \
  X(const char *, dwfl_module_addrname, (void *, uint64_t))                                        \
  X(die *, dwfl_module_addrdie, (void *, uint64_t, uint64_t *))                                    \
  X(die *, dwfl_module_nextcu, (void *, die *, uint64_t *))                                        \
  X(int, dwarf_haspc, (die *, uint64_t))                                                           \
  X(int, dwarf_child, (die *, die *))                                                              \
  X(int, dwarf_siblingof, (die *, die *))                                                          \
  X(int, dwarf_tag, (die *))                                                                       \
  X(attribute *, dwarf_attr_integrate, (die *, unsigned, attribute *))                             \
  X(const char *, dwarf_formstring, (attribute *))                                                 \
  X(int, dwarf_formudata, (attribute *, uint64_t *))                                               \
  X(int, dwarf_getsrcfiles, (die *, void **, size_t *))                                            \
  X(const char *, dwarf_filesrc, (void *, size_t, void *, void *))                                 \
  X(void *, dwarf_getsrc_die, (die *, uint64_t))                                                   \
  X(const char *, dwarf_linesrc, (void *, void *, void *))                                         \
  X(int, dwarf_lineno, (void *, int *))

#define AS_MEMBER(result, name, parameters) result(*name) parameters;
#define AS_IMPORT(result, name, parameters) {#name, &dw.name},
// NOLINTEND(bugprone-macro-parentheses)

static struct { LIBDW_FUNCTIONS(AS_MEMBER) } dw;

static void *session;

// Only a debug file that lies beside its program. libdw's own search may go to the network.
// NOLINTNEXTLINE(readability-non-const-parameter): the signature is libdw's.
static int find_linked_file(void *module, void **user, const char *name, uint64_t base,
                            const char *path, const char *link, uint32_t crc, char **found_path) {
  (void)module, (void)user, (void)name, (void)base, (void)crc, (void)found_path;
  const char *slash = path && link ? strrchr(path, '/') : NULL;
  if (!slash) {
    return -1;
  }
  KP_LOCAL_OUT(beside, PATH_MAX);
  kp_out_bytes(&beside, path, (size_t)(slash + 1 - path));
  kp_out_text(&beside, link);
  int descriptor = kp_io_open(kp_out_string(&beside), O_RDONLY);
  return KP_MAX(descriptor, -1);
}

static bool import_functions(void) {
  static const struct {
    const char *name;
    void *member;
  } imports[] = {LIBDW_FUNCTIONS(AS_IMPORT)};
  void *library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
  bool complete = library;
  for (size_t i = 0; complete && i < KP_COUNT(imports); i++) {
    void *address = dlsym(library, imports[i].name);
    memcpy(imports[i].member, &address, sizeof address);
    complete = address;
  }
  dlerror();
  return complete;
}

bool kp_debug_info_open(void) {
  static callbacks finders = {.find_debuginfo = find_linked_file};
  if (!import_functions()) {
    return false;
  }
  finders.find_elf = dw.dwfl_linux_proc_find_elf;
  session = dw.dwfl_begin(&finders);
  if (session &&
      (dw.dwfl_linux_proc_report(session, getpid()) || dw.dwfl_report_end(session, NULL, NULL))) {
    kp_debug_info_close();
  }
  return session;
}

void kp_debug_info_close(void) {
  if (session) {
    dw.dwfl_end(session);
    session = NULL;
  }
}

static die *find_unit(void *module, uint64_t address, uint64_t *bias) {
  die *unit = dw.dwfl_module_addrdie(module, address, bias);
  if (unit && dw.dwarf_haspc(unit, address - *bias) > 0) {
    return unit;
  }
  // Clang writes no table of address ranges.
  unit = NULL;
  do {
    unit = dw.dwfl_module_nextcu(module, unit, bias);
  } while (unit && dw.dwarf_haspc(unit, address - *bias) <= 0);
  return unit;
}

typedef struct {
  uint64_t address;
  die functions[KP_MOST_INLINED]; // Outermost first.
  size_t count;
} search;

static bool descend(search *s, die *scope, unsigned depth);

// NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_SEARCH deep.
static bool enter_if_inside(search *s, die *scope, unsigned depth) {
  if (dw.dwarf_haspc(scope, s->address) <= 0) {
    return false;
  }
  int tag = dw.dwarf_tag(scope);
  if ((tag == TAG_SUBPROGRAM || tag == TAG_INLINED_SUBROUTINE) && s->count < KP_MOST_INLINED) {
    s->functions[s->count++] = *scope;
  }
  descend(s, scope, depth);
  return true;
}

// A function can also sit in a scope that has no addresses: a namespace, or a lambda's class.
// NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_SEARCH deep.
static bool descend(search *s, die *scope, unsigned depth) {
  for (int pass = 0; depth < DEEPEST_SEARCH && pass < (s->count ? 1 : 2); pass++) {
    die child;
    for (int end = dw.dwarf_child(scope, &child); !end; end = dw.dwarf_siblingof(&child, &child)) {
      if (pass ? descend(s, &child, depth + 1) : enter_if_inside(s, &child, depth + 1)) {
        return true;
      }
    }
  }
  return false;
}

static const char *function_name(die *function) {
  attribute storage;
  const char *name =
      dw.dwarf_formstring(dw.dwarf_attr_integrate(function, AT_LINKAGE_NAME, &storage));
  return name ? name : dw.dwarf_formstring(dw.dwarf_attr_integrate(function, AT_NAME, &storage));
}

static size_t number_of(die *function, unsigned name) {
  attribute storage;
  uint64_t value = 0;
  dw.dwarf_formudata(dw.dwarf_attr_integrate(function, name, &storage), &value);
  return (size_t)value;
}

static size_t frames_in_unit(die *unit, uint64_t address, kp_debug_frame *frames) {
  search s = {.address = address};
  descend(&s, unit, 0);
  void *files = NULL;
  size_t file_count;
  dw.dwarf_getsrcfiles(unit, &files, &file_count);
  void *position = dw.dwarf_getsrc_die(unit, address);
  int line = 0;
  dw.dwarf_lineno(position, &line);
  kp_debug_frame frame = {.file = dw.dwarf_linesrc(position, NULL, NULL), .line = (size_t)line};
  for (size_t i = 0; i < s.count; i++) {
    die *function = &s.functions[s.count - 1 - i];
    frame.function = function_name(function);
    frames[i] = frame;
    // An inlined function knows the place in its caller.
    frame.file = dw.dwarf_filesrc(files, number_of(function, AT_CALL_FILE), NULL, NULL);
    frame.line = number_of(function, AT_CALL_LINE);
  }
  return s.count;
}

size_t kp_debug_info_frames(uintptr_t address, kp_debug_frame frames[KP_MOST_INLINED]) {
  void *module = session ? dw.dwfl_addrmodule(session, address) : NULL;
  if (!module) {
    return 0;
  }
  uint64_t bias = 0;
  die *unit = find_unit(module, address, &bias);
  size_t count = unit ? frames_in_unit(unit, address - bias, frames) : 0;
  if (count) {
    return count;
  }
  frames[0] = (kp_debug_frame){.function = dw.dwfl_module_addrname(module, address)};
  return frames[0].function != NULL;
}
