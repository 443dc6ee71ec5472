#include "common/text/table.h"

#include "common/base/escape.h"

enum {
  GAP = 2,
  INDENT = 2,
  NARROWEST_CUT = 12,
};

struct kp_table {
  kp_out *out; // NULL while measuring.
  const kp_column *columns;
  size_t column_count;
  size_t widths[KP_TABLE_MAX_COLUMNS];
  size_t next_column;
  size_t rows;
  size_t owed_spaces; // Written only if text follows, so that no line ends in blanks.
};

static void put_cell(kp_table *table, size_t indent, const char *text) {
  size_t column = table->next_column++;
  if (column >= table->column_count || table->columns[column].style == KP_HIDDEN) {
    return;
  }
  size_t needed = indent + kp_escape_columns(text, strlen(text));
  size_t *width = &table->widths[column];
  if (!table->out) {
    *width = KP_MAX(*width, needed);
    return;
  }
  bool right = table->columns[column].style == KP_FIGURES;
  size_t before = right ? *width - KP_MIN(*width, needed) : KP_MIN(indent, *width);
  size_t used = before;
  table->owed_spaces += before;
  if (*text) {
    kp_out_spaces(table->out, table->owed_spaces);
    table->owed_spaces = 0;
    used += kp_escape_within(table->out, text, *width - before);
  }
  table->owed_spaces += *width - KP_MIN(*width, used) + GAP;
}

static void new_line(kp_table *table) {
  if (table->out) {
    kp_out_char(table->out, '\n');
  }
  table->next_column = 0;
  table->owed_spaces = 0;
}

void kp_table_row(kp_table *table, size_t depth, const char *text) {
  new_line(table);
  table->rows++;
  put_cell(table, (depth + 1) * INDENT, *text ? text : "\"\"");
}

void kp_table_rest_row(kp_table *table, size_t depth, size_t count, const char *words) {
  KP_LOCAL_OUT(title, 96);
  kp_out_format(&title, "%s %s", kp_figure_count((double)count).text, words);
  kp_table_row(table, depth, kp_out_string(&title));
}

void kp_table_cell(kp_table *table, const char *text) {
  put_cell(table, 0, text);
}

static void put_titles(kp_table *table) {
  new_line(table);
  for (size_t i = 0; i < table->column_count; i++) {
    put_cell(table, 0, table->columns[i].title);
  }
}

static void fit_to_page(kp_table *table) {
  size_t total = 0;
  for (size_t i = 0; i < table->column_count; i++) {
    table->widths[i] = KP_MIN(table->widths[i], KP_PAGE_COLUMNS);
    total += table->columns[i].style == KP_HIDDEN ? 0 : table->widths[i] + GAP;
  }
  for (; total > KP_PAGE_COLUMNS + GAP; total--) {
    size_t *widest = &table->widths[0];
    for (size_t i = 1; i < table->column_count; i++) {
      if (table->columns[i].style == KP_WORDS && table->widths[i] >= *widest) {
        widest = &table->widths[i];
      }
    }
    if (*widest <= NARROWEST_CUT) {
      return;
    }
    --*widest;
  }
}

size_t kp_table_print(kp_out *out, const kp_column *columns,
                      void (*fill)(kp_table *table, const void *context), const void *context) {
  kp_table table = {.columns = columns};
  while (table.column_count < KP_TABLE_MAX_COLUMNS && columns[table.column_count].title) {
    table.column_count++;
  }
  put_titles(&table);
  fill(&table, context);
  size_t rows = table.rows;
  if (rows) {
    fit_to_page(&table);
    table.out = out;
    put_titles(&table);
    fill(&table, context);
    kp_out_char(out, '\n');
  }
  return rows;
}

void kp_paragraph(kp_out *out, const char *lead, size_t indent, const char *text) {
  size_t left = strlen(text);
  do {
    size_t used = kp_escape_within(out, lead, KP_PAGE_COLUMNS / 2);
    kp_out_spaces(out, indent - KP_MIN(indent, used));
    size_t bytes = kp_escape_fit(text, left, KP_PAGE_COLUMNS - KP_MAX(indent, used));
    size_t at_space = bytes;
    while (bytes < left && at_space && text[at_space] != ' ') {
      at_space--;
    }
    bytes = at_space ? at_space : bytes;
    kp_escape(out, text, bytes);
    kp_out_char(out, '\n');
    bytes += text[bytes] == ' ';
    text += bytes;
    left -= bytes;
    lead = "";
  } while (left);
}
