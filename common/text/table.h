// Aligned text tables. A table stores no cells: its fill function runs twice, first to measure
// and then to print, and must give the same cells both times.
#pragma once

#include "common/base/figure.h"
#include "common/text/display.h"

enum {
  KP_TABLE_MAX_COLUMNS = 24
};

typedef enum {
  KP_FIGURES, // Right-aligned.
  KP_WORDS,   // Left-aligned. The widest such column is cut when the display is too narrow.
  KP_HIDDEN,  // Takes its cells and shows nothing.
  // The same as the first two, but a narrow display drops them first, from the right.
  KP_SPARE_FIGURES,
  KP_SPARE_WORDS,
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
// Unless `count` is 0, starts a row that stands for that many others, as in "12 more".
bool kp_table_rest_row(kp_table *table, size_t depth, size_t count, const char *words);
// Any text is safe here: it is escaped.
void kp_table_cell(kp_table *table, const char *text);
void kp_table_emphasised_cell(kp_table *table, kp_emphasis emphasis, const char *text);
// A percentage. On a display with bars, the first one of a row is drawn at its end.
void kp_table_share(kp_table *table, double part, double whole, bool estimated);

typedef struct {
  size_t room, left_out;
} kp_row_limit;

// Room for the `usual` number of rows, unless the display says otherwise.
kp_row_limit kp_table_limit(const kp_table *table, size_t usual);

// Counts one more row, and says whether to show it.
static inline bool kp_row_fits(kp_row_limit *limit) {
  limit->left_out += !limit->room;
  limit->room -= limit->room > 0;
  return !limit->left_out;
}

static inline void kp_table_figure(kp_table *table, kp_figure figure) {
  kp_table_cell(table, figure.text);
}

static inline void kp_table_figure_if(kp_table *table, bool shown, kp_figure figure) {
  kp_table_cell(table, shown ? figure.text : "");
}
