// A finished study, as text, CSV or a page.
#pragma once

#include "cli/compare/figures.h"

void kp_study_write_text(kp_out *out, const kp_study *study);
// A row for each run and each row of `table`; or with NULL, for each run.
void kp_study_write_csv(kp_out *out, const kp_study *study, const kp_study_table *table,
                        bool to_terminal);
// Its tables have `most_rows` rows, or the usual number for 0.
void kp_study_write_page(kp_out *out, const kp_study *study, size_t most_rows);
