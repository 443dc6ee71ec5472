// What text is laid out for. A sink without a page gets the plugin's: plain, and 120 columns.
#pragma once

#include "common/base/out.h"

enum {
  KP_PAGE_COLUMNS = 120,
  KP_NARROWEST_PAGE = 40,
};

typedef enum {
  KP_NO_BARS,
  KP_ASCII_BARS,
  KP_BLOCK_BARS, // Needs UTF-8.
} kp_bars;

typedef struct kp_page {
  size_t columns; // At least KP_NARROWEST_PAGE.
  bool colour;
  kp_bars bars;
  size_t most_rows;        // Replaces each table's own limit, unless it is 0.
  const char *kept_column; // The title of a column that a narrow page must not lose. May be NULL.
} kp_page;

typedef enum {
  KP_PLAIN,
  KP_BOLD,
  KP_RED,
  KP_YELLOW,
  KP_GREEN,
  KP_CYAN,
} kp_ink;

static inline size_t kp_page_columns(const kp_out *out) {
  return out->page ? out->page->columns : KP_PAGE_COLUMNS;
}

static inline size_t kp_page_most_rows(const kp_out *out, size_t usual) {
  return out->page && out->page->most_rows ? out->page->most_rows : usual;
}

// Writes nothing on a page without colour.
void kp_page_ink(kp_out *out, kp_ink ink);
void kp_page_heading(kp_out *out, const char *title);
// A bar of at most `columns`, for a share from 0 to 1, after `spaces`. Nothing if it is too short.
void kp_page_bar(kp_out *out, size_t spaces, double share, size_t columns);

// Prints a paragraph, escaped and wrapped to the page. `lead` starts its first line, and is
// padded to `indent` columns like the later lines.
void kp_paragraph(kp_out *out, const char *lead, size_t indent, const char *text);
// The same without a lead, and with kp_out_format's formats.
void kp_sentence(kp_out *out, size_t indent, const char *format, ...) KP_PRINTF(3, 4);
#define kp_sentence(out, indent, ...)                                                              \
  (KP_CHECK_FORMAT(__VA_ARGS__), kp_sentence(out, indent, __VA_ARGS__))
