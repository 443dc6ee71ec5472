#include "common/base/escape.h"

enum {
  EXCERPT_COLUMNS = 120
};

typedef struct {
  uint32_t first, last;
} code_range;

// Controls, and the characters that break a line or reverse the text after them.
static const code_range unsafe[] = {{0, 0x1f}, {0x7f, 0x9f}, {0x2028, 0x202e}, {0x2066, 0x2069}};
// wcwidth depends on the program's locale, so the common cases are listed here.
static const code_range zero_width[] = {
    {0x300, 0x36f}, {0x200b, 0x200f}, {0x20d0, 0x20ff}, {0xfe00, 0xfe0f}};
static const code_range double_width[] = {{0x1100, 0x115f},  {0x2e80, 0xa4cf}, {0xac00, 0xd7a3},
                                          {0xf900, 0xfaff},  {0xff01, 0xff60}, {0x1f300, 0x1faff},
                                          {0x20000, 0x3fffd}};

static bool within(const code_range *ranges, size_t count, uint32_t code_point) {
  for (size_t i = 0; i < count; i++) {
    if (code_point >= ranges[i].first && code_point <= ranges[i].last) {
      return true;
    }
  }
  return false;
}

size_t kp_utf8_decode(const char *text, size_t bytes, uint32_t *code_point) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  unsigned char lead = (unsigned char)text[0];
  *code_point = lead;
  if (lead < 0x80) {
    return 1;
  }
  size_t length = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);
  if (lead < 0xc0 || lead > 0xf4 || length > bytes) {
    return 0;
  }
  uint32_t value = lead & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if (((unsigned char)text[i] & 0xc0) != 0x80) {
      return 0;
    }
    value = value << 6 | ((unsigned char)text[i] & 0x3fU);
  }
  *code_point = value;
  bool surrogate = value >= 0xd800 && value <= 0xdfff;
  return value < least[length] || value > 0x10ffff || surrogate ? 0 : length;
}

typedef struct {
  size_t bytes;
  size_t columns;
  bool escaped;
} glyph;

static char short_escape(char c) {
  switch (c) {
  case '\n':
    return 'n';
  case '\r':
    return 'r';
  case '\t':
    return 't';
  default:
    return '\0';
  }
}

static inline glyph next_glyph(const char *text, size_t bytes) {
  if (text[0] >= ' ' && text[0] <= '~') {
    return (glyph){1, 1, false};
  }
  uint32_t code_point;
  size_t length = kp_utf8_decode(text, bytes, &code_point);
  if (!length || within(unsafe, KP_COUNT(unsafe), code_point)) {
    return (glyph){1, short_escape(text[0]) ? 2 : KP_ESCAPE_GROWTH, true};
  }
  if (within(zero_width, KP_COUNT(zero_width), code_point)) {
    return (glyph){length, 0, false};
  }
  return (glyph){length, within(double_width, KP_COUNT(double_width), code_point) ? 2 : 1, false};
}

void kp_escape(kp_out *out, const char *text, size_t bytes) {
  size_t written = 0;
  for (size_t at = 0; at < bytes;) {
    glyph next = next_glyph(text + at, bytes - at);
    if (next.escaped) {
      kp_out_bytes(out, text + written, at - written);
      written = at + 1;
      kp_out_char(out, '\\');
      if (short_escape(text[at])) {
        kp_out_char(out, short_escape(text[at]));
      } else {
        kp_out_char(out, 'x');
        kp_out_hex(out, (unsigned char)text[at], 2);
      }
    }
    at += next.bytes;
  }
  kp_out_bytes(out, text + written, bytes - written);
}

size_t kp_escape_columns(const char *text, size_t bytes) {
  if (kp_is_printable(text, bytes)) {
    return bytes;
  }
  size_t columns = 0;
  for (size_t at = 0; at < bytes;) {
    glyph next = next_glyph(text + at, bytes - at);
    columns += next.columns;
    at += next.bytes;
  }
  return columns;
}

size_t kp_escape_fit(const char *text, size_t bytes, size_t columns) {
  size_t at = 0;
  while (at < bytes) {
    glyph next = next_glyph(text + at, bytes - at);
    if (next.columns > columns) {
      break;
    }
    columns -= next.columns;
    at += next.bytes;
  }
  return at;
}

size_t kp_escape_within(kp_out *out, const char *text, size_t columns) {
  size_t bytes = strlen(text);
  const char *ending = "";
  if (kp_escape_fit(text, bytes, columns) < bytes) {
    ending = "...";
    bytes = kp_escape_fit(text, bytes, columns - KP_MIN(columns, strlen(ending)));
  }
  kp_escape(out, text, bytes);
  kp_out_text(out, ending);
  return kp_escape_columns(text, bytes) + strlen(ending);
}

kp_excerpt kp_excerpt_of(const char *text) {
  kp_excerpt excerpt;
  kp_out out = kp_out_over(excerpt.text, sizeof excerpt.text);
  kp_escape_within(&out, text, EXCERPT_COLUMNS);
  kp_out_string(&out);
  return excerpt;
}
