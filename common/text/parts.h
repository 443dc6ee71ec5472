// The parts of the summary. Each prints nothing when it has nothing to show.
#pragma once

#include "common/model/profile.h"
#include "common/text/table.h"

void kp_text_headline(kp_out *out, const kp_profile *profile);
void kp_text_findings(kp_out *out, const kp_profile *profile);

// The widest that a row's name may be, if the timing tables are to fit the page.
size_t kp_text_name_columns(const kp_profile *profile);
void kp_text_top_kernels(kp_out *out, const kp_profile *profile);
// Every kernel, region, section and fence, with the spread of its durations.
void kp_text_all_rows(kp_out *out, const kp_profile *profile);
void kp_text_full_names(kp_out *out, const kp_profile *profile);

void kp_text_tree(kp_out *out, const kp_profile *profile);

void kp_text_memory(kp_out *out, const kp_profile *profile);
void kp_text_memory_details(kp_out *out, const kp_profile *profile);
// Words for when the label was being allocated.
const char *kp_text_churn_period(const kp_churn *churn);

// Gaps, phases, and CPU and RSS per kernel.
void kp_text_resources(kp_out *out, const kp_profile *profile);
void kp_text_transfers(kp_out *out, const kp_profile *profile);

void kp_text_warnings(kp_out *out, const kp_profile *profile);

static inline bool kp_text_has_ranks(const kp_profile *profile) {
  return kp_profile_rank_count(profile) > 1;
}

// Each rank's share of its time in kernels, on one line.
void kp_text_rank_shares(kp_out *out, const kp_profile *profile);
// The spread of the totals of the `most` first rows. Returns how many lines it printed.
size_t kp_text_row_spreads(kp_out *out, const char *title, kp_chain rows, size_t most);
void kp_text_peak_spreads(kp_out *out, const kp_profile *profile);
void kp_text_ranks(kp_out *out, const kp_profile *profile, size_t most);
// "3", or "3 and 12 more".
kp_figure kp_text_which_ranks(double ranks, double first_rank);
