#include "common/naming/type_name.h"

enum {
  MAX_DEPTH = 64
};

static size_t scan_word(const char *text) {
  static const char *const anonymous[] = {"(anonymous namespace)", "{anonymous}"};
  for (size_t i = 0; i < KP_COUNT(anonymous); i++) {
    if (kp_starts_with(text, anonymous[i])) {
      return strlen(anonymous[i]);
    }
  }
  size_t bytes = text[0] == '-' && kp_is_digit(text[1]);
  while (kp_is_word_byte(text[bytes])) {
    bytes++;
  }
  return bytes;
}

// As after a __PRETTY_FUNCTION__: "[with T = int]" from GCC, and "[T = int]" from Clang.
static bool starts_bindings(const char *text) {
  return kp_starts_with(text, "[with ") || (*text == '[' && scan_word(text + 1) &&
                                            kp_starts_with(text + 1 + scan_word(text + 1), " = "));
}

static kp_token_kind scan(const char *text, size_t depth, bool in_bindings, size_t *bytes) {
  *bytes = scan_word(text);
  if (*bytes) {
    return KP_TOKEN_WORD;
  }
  if (kp_starts_with(text, "::")) {
    *bytes = 2;
    return KP_TOKEN_SCOPE;
  }
  const char *label_end = *text == '[' && !starts_bindings(text) ? strchr(text, ']') : NULL;
  *bytes = label_end ? (size_t)(label_end - text) + 1 : 1;
  switch (*text) {
  case '<':
  case '(':
    return KP_TOKEN_OPEN;
  case '>':
  case ')':
    return KP_TOKEN_CLOSE;
  case '[':
    return starts_bindings(text) ? KP_TOKEN_OPEN : KP_TOKEN_OTHER;
  case ']':
    return in_bindings ? KP_TOKEN_CLOSE : KP_TOKEN_OTHER;
  case ';':
  case ',':
    return depth ? KP_TOKEN_COMMA : KP_TOKEN_OTHER;
  case ' ':
    return depth ? KP_TOKEN_SPACE : KP_TOKEN_OTHER;
  default:
    return KP_TOKEN_OTHER;
  }
}

bool kp_type_name_parse(kp_type_name *name, const char *text) {
  name->text = text;
  name->count = 0;
  if (strlen(text) > KP_TYPE_NAME_MAX_BYTES) {
    return false;
  }
  uint16_t open[MAX_DEPTH];
  size_t depth = 0;
  for (size_t at = 0, bytes; text[at]; at += bytes) {
    uint16_t index = (uint16_t)name->count++;
    const char *opening = depth ? text + name->tokens[open[depth - 1]].start : "";
    kp_token_kind kind = scan(text + at, depth, *opening == '[', &bytes);
    kp_token *token = &name->tokens[index];
    *token = (kp_token){.start = (uint16_t)at, .bytes = (uint16_t)bytes, .kind = (uint8_t)kind};
    if (kind == KP_TOKEN_CLOSE) {
      if (!depth || (*opening == '<') != (text[at] == '>') ||
          (*opening == '(') != (text[at] == ')')) {
        return false;
      }
      token->partner = open[--depth];
      name->tokens[token->partner].partner = index;
    }
    token->depth = (uint8_t)depth;
    if (kind == KP_TOKEN_OPEN) {
      if (depth == MAX_DEPTH) {
        return false;
      }
      open[depth++] = index;
    }
  }
  return depth == 0;
}

size_t kp_type_name_token_at(const kp_type_name *name, size_t offset) {
  size_t index = 0;
  while (index < name->count && name->tokens[index].start + name->tokens[index].bytes <= offset) {
    index++;
  }
  return index;
}

bool kp_token_has_kind(const kp_type_name *name, size_t index, kp_token_kind kind) {
  return index < name->count && name->tokens[index].kind == kind;
}

bool kp_token_is(const kp_type_name *name, size_t index, const char *text) {
  return index < name->count && name->tokens[index].bytes == strlen(text) &&
         kp_starts_with(name->text + name->tokens[index].start, text);
}

static bool is_kept_text(const kp_token *token) {
  return !token->dropped && (token->kind == KP_TOKEN_WORD || token->kind == KP_TOKEN_OTHER);
}

// Whether the word that a bracket or a :: at `index` belongs to was dropped.
static bool owner_dropped(const kp_type_name *name, size_t index) {
  while (kp_token_has_kind(name, index - 1, KP_TOKEN_CLOSE)) {
    index = name->tokens[index - 1].partner;
  }
  return kp_token_has_kind(name, index - 1, KP_TOKEN_WORD) && name->tokens[index - 1].dropped;
}

static bool brackets_show(const kp_type_name *name, size_t open) {
  for (size_t i = open + 1; i < name->tokens[open].partner; i++) {
    if (is_kept_text(&name->tokens[i])) {
      return !owner_dropped(name, open);
    }
  }
  return false;
}

static bool shows(const kp_type_name *name, size_t index) {
  const kp_token *token = &name->tokens[index];
  switch (token->kind) {
  case KP_TOKEN_OPEN:
    return brackets_show(name, index);
  case KP_TOKEN_CLOSE:
    return brackets_show(name, token->partner);
  default:
    return is_kept_text(token);
  }
}

void kp_type_name_render(kp_type_name *name, kp_out *out) {
  const char *separator = ""; // Written only once something follows it.
  for (size_t i = 0; i < name->count; i++) {
    kp_token *token = &name->tokens[i];
    const char *text = name->text + token->start;
    token->rendered_at = (uint16_t)out->used;
    const char *last = out->used ? &out->data[out->used - 1] : "<";
    bool at_start = *last == '<' || *last == '(' || *last == '[';
    if (token->kind == KP_TOKEN_CLOSE) {
      separator = "";
    } else if (token->kind == KP_TOKEN_COMMA && !at_start) {
      separator = ",";
    } else if (token->kind == KP_TOKEN_SCOPE && !at_start && !*separator &&
               !owner_dropped(name, i)) {
      separator = "::";
    }
    if (!shows(name, i)) {
      continue;
    }
    if (!*separator && kp_is_word_byte(*last) && token->kind == KP_TOKEN_WORD) {
      separator = " ";
    }
    kp_out_text(out, separator);
    separator = "";
    token->rendered_at = (uint16_t)out->used;
    kp_out_bytes(out, text, token->bytes);
  }
}
