// A C++ type name as tokens that can be dropped and restored one by one. Rendering supplies
// the punctuation, so any choice of tokens reads as a well-formed name.
#pragma once

#include "common/base/out.h"

enum {
  KP_TYPE_NAME_MAX_BYTES = 8192
};

typedef enum {
  KP_TOKEN_WORD,
  KP_TOKEN_SCOPE, // ::
  KP_TOKEN_OPEN,  // < or (, or the [ of "[with T = int]"
  KP_TOKEN_CLOSE,
  KP_TOKEN_COMMA, // Inside brackets only, like the space.
  KP_TOKEN_SPACE,
  KP_TOKEN_OTHER, // One character, or a whole [label].
} kp_token_kind;

typedef struct {
  uint16_t start, bytes;
  uint16_t partner; // The matching bracket.
  uint16_t rendered_at;
  uint8_t depth;
  uint8_t kind;
  bool dropped;
} kp_token;

typedef struct {
  const char *text;
  size_t count;
  kp_token tokens[KP_TYPE_NAME_MAX_BYTES];
} kp_type_name;

// False if the text is too long, too deep or unbalanced: it is then not to be taken for a type.
bool kp_type_name_parse(kp_type_name *name, const char *text);

// Safe for any index: one out of range is no token of any kind or text.
bool kp_token_has_kind(const kp_type_name *name, size_t index, kp_token_kind kind);
bool kp_token_is(const kp_type_name *name, size_t index, const char *text);

// The index of the token that holds this byte of the text, or the count.
size_t kp_type_name_token_at(const kp_type_name *name, size_t offset);

// Writes the tokens that are not dropped, and notes in each where it stands in the output.
void kp_type_name_render(kp_type_name *name, kp_out *out);

// Bytes of a UTF-8 sequence count as letters.
static inline bool kp_is_word_byte(char c) {
  return kp_is_letter(c) || kp_is_digit(c) || c == '_' || (unsigned char)c >= 0x80;
}
