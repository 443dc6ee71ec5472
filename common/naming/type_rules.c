#include "common/naming/type_rules.h"

static void drop(kp_type_name *name, size_t first, size_t end) {
  for (size_t i = first; i < end; i++) {
    name->tokens[i].dropped = true;
  }
}

static bool is_one_of(const kp_type_name *name, size_t index, const char *const *words) {
  while (*words && !kp_token_is(name, index, *words)) {
    words++;
  }
  return *words;
}

// A word before "::" and another word. What stands before a lambda is its function instead.
static bool is_qualifier(const kp_type_name *name, size_t index) {
  return kp_token_has_kind(name, index, KP_TOKEN_WORD) &&
         kp_token_has_kind(name, index + 1, KP_TOKEN_SCOPE) &&
         kp_token_has_kind(name, index + 2, KP_TOKEN_WORD);
}

// The comma or closing bracket that ends the argument which holds `index`.
static size_t argument_end(const kp_type_name *name, size_t index) {
  for (; index < name->count; index++) {
    const kp_token *token = &name->tokens[index];
    if (token->kind == KP_TOKEN_COMMA || token->kind == KP_TOKEN_CLOSE) {
      break;
    }
    index = token->kind == KP_TOKEN_OPEN ? token->partner : index;
  }
  return index;
}

static bool is_space_or_layout(const kp_type_name *name, size_t index) {
  static const char *const words[] = {
      "Serial",  "OpenMP", "Threads",     "Cuda",         "HIP",          "SYCL", "HPX",
      "OpenACC", "Device", "NextSilicon", "OpenMPTarget", "MemoryTraits", NULL};
  const kp_token *token = &name->tokens[index];
  const char *text = name->text + token->start;
  return is_one_of(name, index, words) || kp_starts_with(text, "Layout") ||
         (token->bytes > 5 && kp_starts_with(text + token->bytes - 5, "Space"));
}

// Drops the Kokkos:: at `index`; with it the whole argument, if that names a space or layout.
static void drop_kokkos_qualifiers(kp_type_name *name, size_t index) {
  static const char *const inner[] = {"Impl", "Experimental", NULL};
  size_t head = index + 2;
  while (is_qualifier(name, head) && is_one_of(name, head, inner)) {
    head += 2;
  }
  bool whole = name->tokens[index].depth && is_space_or_layout(name, head);
  drop(name, index, whole ? argument_end(name, head) : head);
}

static bool unwrap_reducer(kp_type_name *name, size_t index) {
  static const char *const wrappers[] = {"CombinedFunctorReducer",
                                         "CombinedReductionFunctorWrapper", NULL};
  if (!is_one_of(name, index, wrappers) || !kp_token_is(name, index + 1, "<")) {
    return false;
  }
  drop(name, index, index + 1);
  drop(name, argument_end(name, index + 2), name->tokens[index + 1].partner);
  return true;
}

static void drop_trailing_voids(kp_type_name *name, size_t close) {
  for (size_t i = close - 1;; i--) {
    if (kp_token_is(name, i, "void")) {
      drop(name, i, i + 1);
    } else if (!kp_token_has_kind(name, i, KP_TOKEN_COMMA) &&
               !kp_token_has_kind(name, i, KP_TOKEN_SPACE)) {
      return;
    }
  }
}

// At the top level, other parentheses are a remark in a label.
static bool is_parameter_list(const kp_type_name *name, size_t open) {
  size_t close = name->tokens[open].partner;
  return (kp_token_has_kind(name, open - 1, KP_TOKEN_WORD) ||
          kp_token_has_kind(name, open - 1, KP_TOKEN_CLOSE)) &&
         (name->tokens[open].depth || kp_token_is(name, open - 1, "lambda") ||
          kp_token_has_kind(name, close + 1, KP_TOKEN_SCOPE) ||
          kp_token_is(name, close + 2, "const"));
}

static void drop_in_parentheses(kp_type_name *name, size_t open) {
  size_t close = name->tokens[open].partner;
  if (kp_starts_with(name->text + name->tokens[open].start, "(lambda at ")) {
    // Clang's spelling: the file and line stay, the folders go.
    size_t last_slash = close;
    while (last_slash > open && !kp_token_is(name, last_slash, "/")) {
      last_slash--;
    }
    drop(name, open + 4, last_slash + 1);
  } else if (is_parameter_list(name, open)) {
    drop(name, open + 1, close);
    if (kp_token_is(name, close + 1, " ") && kp_token_is(name, close + 2, "const")) {
      // Taken for a space, so that the :: after it still belongs to the function.
      name->tokens[close + 1].kind = name->tokens[close + 2].kind = KP_TOKEN_SPACE;
    }
  }
}

static bool is_library_namespace(const kp_type_name *name, size_t index) {
  static const char *const words[] = {"std", "(anonymous namespace)", "{anonymous}", NULL};
  return is_one_of(name, index, words);
}

unsigned kp_type_drop_noise(kp_type_name *name, const char *home_namespace) {
  unsigned wrappers = 0;
  for (size_t i = 0; i < name->count; i++) {
    if (is_qualifier(name, i) && kp_token_is(name, i, "Kokkos")) {
      drop_kokkos_qualifiers(name, i);
    } else if (is_qualifier(name, i) &&
               (is_library_namespace(name, i) || kp_token_is(name, i, home_namespace))) {
      drop(name, i, i + 1);
    } else if (kp_token_is(name, i, "(")) {
      drop_in_parentheses(name, i);
    } else if (kp_token_is(name, i, ">")) {
      drop_trailing_voids(name, i);
    } else {
      wrappers += unwrap_reducer(name, i);
    }
  }
  return wrappers;
}

void kp_type_drop_namespaces(kp_type_name *name) {
  for (size_t i = 0; i < name->count; i++) {
    name->tokens[i].dropped |= is_qualifier(name, i);
  }
}

void kp_type_drop_types_from(kp_type_name *name, unsigned depth) {
  static const char *const values[] = {"true", "false", NULL};
  for (size_t i = 0; i < name->count; i++) {
    kp_token *token = &name->tokens[i];
    const char *text = name->text + token->start;
    bool is_lambda = token->kind == KP_TOKEN_OPEN && kp_starts_with(text + 1, "lambda");
    if (token->depth < depth && is_lambda) {
      i = token->partner;
    } else if (token->depth >= depth) {
      token->dropped |= !kp_is_digit(*text) && *text != '-' && !is_one_of(name, i, values);
    }
  }
}

size_t kp_type_own_namespace(const kp_type_name *name) {
  size_t i = 0;
  for (; i < name->count; i++) {
    if (is_qualifier(name, i) && !kp_token_has_kind(name, i - 1, KP_TOKEN_SCOPE) &&
        !kp_token_is(name, i, "Kokkos") && !kp_token_is(name, i, "FunctorPatternInterface") &&
        !is_library_namespace(name, i)) {
      break;
    }
  }
  return i;
}
