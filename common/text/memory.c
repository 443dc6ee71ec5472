// The memory tables of the summary.
#include "common/text/parts.h"

static void fill_spaces(kp_table *table, const void *context) {
  const kp_profile *profile = context;
  KP_EACH (const kp_space, space, profile->spaces.rows) {
    kp_table_row(table, 0, space->key.name->text);
    kp_table_figure(table, kp_figure_bytes(space->peak_bytes));
    kp_table_figure(table, kp_figure_count(space->count));
    kp_table_figure(table, kp_figure_bytes(space->total_bytes));
    kp_table_figure(table, kp_figure_bytes(space->largest_bytes));
    kp_table_figure(table, kp_figure_bytes(space->smallest_bytes));
    kp_table_figure(table, kp_figure_count(space->count - space->live_objects));
    kp_table_figure(table, kp_figure_bytes(space->total_bytes - space->live_bytes));
    kp_table_figure(table, kp_figure_count(space->live_objects));
    kp_table_figure(table, kp_figure_bytes(space->live_bytes));
  }
}

static void fill_live(kp_table *table, const void *context) {
  const kp_profile *profile = context;
  KP_EACH (const kp_site, site, profile->sites.rows) {
    if (site->live_objects > 0 && !site->internal) {
      kp_table_row(table, 0, site->key.label->text);
      kp_table_cell(table, site->key.space->text);
      kp_table_figure(table, kp_figure_count(site->live_objects));
      kp_table_figure(table, kp_figure_bytes(site->live_bytes));
    }
  }
}

void kp_text_memory(kp_out *out, const kp_profile *profile) {
  static const kp_column space_columns[] = {
      {"Memory", KP_WORDS},
      {"peak", KP_FIGURES},
      {"allocations", KP_FIGURES},
      {"total", KP_FIGURES},
      {"largest", KP_FIGURES},
      {"smallest", KP_FIGURES},
      {"freed", KP_FIGURES},
      {"bytes", KP_FIGURES},
      {"live", KP_FIGURES},
      {"bytes", KP_FIGURES},
      {0},
  };
  static const kp_column live_columns[] = {
      {"Still live", KP_WORDS},
      {"space", KP_WORDS},
      {"count", KP_FIGURES},
      {"bytes", KP_FIGURES},
      {0},
  };
  kp_table_print(out, space_columns, fill_spaces, profile);
  kp_table_print(out, live_columns, fill_live, profile);
}
