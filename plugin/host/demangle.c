#include "plugin/host/demangle.h"

#include "plugin/host/symbol.h"

#include <errno.h>
#include <stdlib.h>

typedef char *(*demangler)(const char *mangled, char *buffer, size_t *bytes, int *status);

static demangler cxa_demangle;

void kp_demangle_init(void) {
  cxa_demangle = (demangler)kp_symbol_find("__cxa_demangle", "libstdc++.so.6");
}

// Labels such as "i", "Pd" and "2nd" are valid manglings too. A functor is a class: nested (N),
// local (Z), in std (St), or global, which is a length and a name.
static bool could_be_functor(const char *label, size_t bytes) {
  bool global = kp_is_digit(label[0]) && (bytes > 3 || label[bytes] == '/');
  return global || label[0] == 'N' || label[0] == 'Z' ||
         (kp_starts_with(label, "St") && kp_is_digit(label[2]));
}

// The caller frees the result. NULL if the text is no mangled type.
static char *demangle(const char *text, size_t bytes) {
  char *mangled = strndup(text, bytes);
  int status = 0;
  char *readable = mangled ? cxa_demangle(mangled, NULL, NULL, &status) : NULL;
  free(mangled);
  return readable;
}

const char *kp_demangle_label(kp_arena *arena, const char *label) {
  // GCC marks a type with internal linkage by a star.
  const char *type = label + (label[0] == '*');
  size_t type_bytes = strcspn(type, "/");
  if (!cxa_demangle || !could_be_functor(type, type_bytes)) {
    return label;
  }
  int saved_errno = errno;
  const char *tag = type[type_bytes] ? type + type_bytes + 1 : NULL;
  char *functor = demangle(type, type_bytes);
  char *readable_tag = functor && tag ? demangle(tag, strlen(tag)) : NULL;
  tag = readable_tag ? readable_tag : tag;
  size_t bytes = functor ? strlen(functor) + (tag ? strlen(tag) + 1 : 0) + 1 : 0;
  char *name = bytes ? kp_arena_alloc(arena, bytes) : NULL;
  if (name) {
    kp_out out = kp_out_over(name, bytes);
    kp_out_format(&out, "%s%s%s", functor, tag ? "/" : "", tag ? tag : "");
  }
  free(readable_tag);
  free(functor);
  errno = saved_errno;
  return name ? name : label;
}

void kp_demangle_symbol(kp_out *out, const char *symbol) {
  char *readable =
      cxa_demangle && kp_starts_with(symbol, "_Z") ? demangle(symbol, strlen(symbol)) : NULL;
  kp_out_text(out, readable ? readable : symbol);
  free(readable);
}
