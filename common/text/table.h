// Aligned text tables. A table stores no cells: its fill function runs twice, first to measure
// and then to print, and must give the same cells both times.
#pragma once

#include "common/base/figure.h"
#include "common/base/out.h"

enum {
  KP_PAGE_COLUMNS = 120,
  KP_TABLE_MAX_COLUMNS = 12,
};

typedef enum {
  KP_FIGURES, // Right-aligned.
  KP_WORDS,   // Left-aligned. The widest such column is cut when the page is too narrow.
  KP_HIDDEN,  // Takes its cells and shows nothing.
} kp_column_style;

typedef struct {
  const char *title; // NULL ends the list of columns.
  kp_column_style style;
} kp_column;

typedef struct kp_table kp_table;

// Prints a blank line, the titles and the rows; nothing at all if there are no rows.
// The first column's title is the table's heading. Returns the number of rows.
size_t kp_table_print(kp_out *out, const kp_column *columns,
                      void (*fill)(kp_table *table, const void *context), const void *context);

// Starts a row with its first cell, indented by `depth` levels. Cells left out stay blank.
void kp_table_row(kp_table *table, size_t depth, const char *text);
// Starts a row that stands for `count` others, as in "12 more".
void kp_table_rest_row(kp_table *table, size_t depth, size_t count, const char *words);
// Any text is safe here: it is escaped.
void kp_table_cell(kp_table *table, const char *text);

static inline void kp_table_figure(kp_table *table, kp_figure figure) {
  kp_table_cell(table, figure.text);
}

static inline void kp_table_figure_if(kp_table *table, bool shown, kp_figure figure) {
  kp_table_cell(table, shown ? figure.text : "");
}

// Prints a paragraph, escaped and wrapped to the page. `lead` starts its first line, and is
// padded to `indent` columns like the later lines.
void kp_paragraph(kp_out *out, const char *lead, size_t indent, const char *text);
