#include "common/text/summary.h"

#include "common/text/parts.h"
#include "common/text/shorten.h"

static void write_warnings(kp_out *out, const kp_profile *profile) {
  if (profile->warnings.rows.first) {
    kp_out_text(out, "\nWarnings\n");
  }
  KP_EACH (const kp_warning, warning, profile->warnings.rows) {
    KP_LOCAL_OUT(lead, 48);
    kp_out_format(&lead, "  %sx ", kp_figure_count(warning->count).text);
    KP_LOCAL_OUT(text, 1024);
    kp_out_format(&text, "%s%s", warning->count > 1 ? "The first: " : "", warning->message->text);
    kp_paragraph(out, kp_out_string(&lead), 8, kp_out_string(&text));
  }
}

static void fill_marks(kp_table *table, const void *context) {
  const kp_profile *profile = context;
  KP_EACH (const kp_mark, mark, profile->marks.rows) {
    kp_table_row(table, 0, mark->key.name->text);
    kp_table_figure(table, kp_figure_count(mark->count));
  }
}

void kp_summary_write(kp_out *out, kp_profile *profile) {
  static const kp_column mark_columns[] = {{"Marks", KP_WORDS}, {"count", KP_FIGURES}, {0}};
  kp_shorten_names(&profile->names, profile->arena, kp_text_name_columns(profile));
  kp_text_headline(out, profile);
  kp_text_findings(out, profile);
  kp_text_top_kernels(out, profile);
  kp_text_tree(out, profile);
  kp_text_memory(out, profile);
  write_warnings(out, profile);
  kp_text_resources(out, profile);
  kp_text_transfers(out, profile);
  kp_text_memory_details(out, profile);
  kp_text_all_rows(out, profile);
  kp_table_print(out, mark_columns, fill_marks, profile);
  kp_text_full_names(out, profile);
}
