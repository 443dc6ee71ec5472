// What the figures say that a reader should act on.
#include "common/base/escape.h"
#include "common/model/balance.h"
#include "common/text/parts.h"
#include "common/text/summary.h"

#include <math.h>

enum {
  TINY_KERNEL_NS = 10000,
  MANY_LAUNCHES = 10000,
  LAUNCH_COST_NS = 5000, // Typical of a GPU, or of a wide OpenMP team.
  NAME_COLUMNS = 60,
};

void kp_text_quote(kp_out *out, const char *name) {
  kp_out_char(out, '"');
  kp_escape_within(out, name, NAME_COLUMNS);
  kp_out_char(out, '"');
}

static const char *over_ranks(const kp_profile *profile) {
  return kp_text_has_ranks(profile) ? " over all ranks" : "";
}

static void put_rank(kp_out *out, const kp_profile *profile, double ranks, double first_rank) {
  if (kp_text_has_ranks(profile)) {
    kp_out_format(out, " on rank %s", kp_text_which_ranks(ranks, first_rank).text);
  }
}

static void find_leak(kp_out *out, const kp_profile *profile) {
  const kp_site *largest = NULL;
  double objects = 0;
  double bytes = 0;
  KP_EACH (const kp_site, site, profile->live.rows) {
    if (kp_site_is_leak(profile, site)) {
      largest = largest ? largest : site;
      objects += site->objects;
      bytes += site->bytes;
    }
  }
  if (largest) {
    kp_out_format(out, "%s in %s allocation%s was never freed: %s", kp_figure_bytes(bytes).text,
                  kp_figure_count(objects).text, kp_plural(objects),
                  largest->objects < objects ? "above all " : "");
    kp_text_quote(out, largest->key.label->text);
    put_rank(out, profile, largest->ranks, largest->first_rank);
    kp_out_format(out, ". Free it before finalize%s.",
                  largest->key.source.function ? "" : "; KP_STACKS=on gives the line");
  }
}

static void find_growth(kp_out *out, const kp_profile *profile) {
  const kp_growth *growth = &profile->growth;
  const kp_fit *fit = growth->tracked.steady ? &growth->tracked : &growth->rss;
  if (!fit->steady) {
    return;
  }
  kp_out_format(out, "%s grows by %s per %s", growth->tracked.steady ? "Kokkos memory" : "RSS",
                kp_figure_bytes(fit->bytes_per_step).text,
                growth->loop ? "iteration of " : "second");
  if (growth->loop) {
    kp_text_quote(out, growth->loop->brief);
  }
  put_rank(out, profile, 1, growth->rank);
  kp_out_format(out, " (R^2 %s)", kp_figure_fixed(fit->r_squared, 2).text);
  const kp_grower *most = (const kp_grower *)growth->labels.rows.first;
  if (most) {
    kp_out_text(out, ", mostly ");
    kp_text_quote(out, most->key.label->text);
  }
  kp_out_text(out, growth->tracked.steady
                       ? ". Free or reuse old data."
                       : ", but Kokkos memory does not. Look at malloc and new.");
  if (growth->tracked.steady && growth->rss.steady &&
      growth->rss.bytes_per_step > 2 * fit->bytes_per_step) {
    kp_out_format(out, " RSS grows faster still, by %s.",
                  kp_figure_bytes(growth->rss.bytes_per_step).text);
  }
}

static void find_churn(kp_out *out, const kp_profile *profile) {
  KP_EACH (const kp_churn, churn, profile->churn.rows) {
    bool costly = churn->repeats >= 50 || (churn->repeats >= 9 && churn->bytes >= 1 << 20);
    if (churn->ongoing && costly) {
      kp_text_quote(out, churn->key.label->text);
      kp_out_format(out, " (%s) was allocated %s times, %s. Keep it alive.",
                    kp_figure_bytes(churn->bytes / churn->count).text,
                    kp_figure_count(churn->count).text, kp_text_churn_period(churn));
      return;
    }
  }
}

static void find_tiny_kernels(kp_out *out, const kp_profile *profile) {
  const kp_row *commonest = NULL;
  double launches = 0;
  KP_EACH (const kp_row, row, profile->rows.kernels) {
    const double *metrics = row->metrics;
    if (metrics[KP_P50_NS] < TINY_KERNEL_NS) {
      launches += metrics[KP_CALLS];
      commonest = commonest && commonest->metrics[KP_CALLS] >= metrics[KP_CALLS] ? commonest : row;
    }
  }
  // Launch times say nothing of a kernel's size.
  if (commonest && launches >= MANY_LAUNCHES && !profile->run.launch_times &&
      launches * LAUNCH_COST_NS >= 0.1 * profile->run.summed_wall_ns) {
    kp_out_format(out, "%s launches are of kernels under 10 us, above all ",
                  kp_figure_count(launches).text);
    kp_text_quote(out, commonest->name->brief);
    kp_out_text(out, ". Fuse them, or give each more work.");
  }
}

static void find_gap(kp_out *out, const kp_profile *profile) {
  const kp_run *run = &profile->run;
  const kp_gap *gap = (const kp_gap *)profile->gaps.rows.first;
  // The tool's own time lies in the gaps, and all of it may lie in this one. So do the
  // kernels that KP_FILTER left out, for a time that is not known.
  // So does any wait for other ranks.
  double waiting_ns = kp_text_waiting_ns(profile);
  if (!gap || kp_text_is_stuck_or_aborted(profile) || kp_text_mpi_aside_ns(profile) > 0 ||
      run->kernel_threads != 1 || run->launch_times || run->filtered_launches > 0 ||
      gap->total_ns - run->overhead_ns - waiting_ns <
          fmax(0.3 * run->summed_wall_ns, KP_NOTICEABLE_NS)) {
    return;
  }
  bool has_mpi = kp_profile_has_mpi(profile);
  double ns = gap->total_ns - (has_mpi ? waiting_ns : 0);
  kp_out_format(out, "%s%s%s (%s%%) passes outside kernels%s between ", has_mpi ? "At least " : "",
                kp_figure_ns(ns).text, over_ranks(profile),
                kp_figure_percent(ns, run->summed_wall_ns).text, has_mpi ? " and MPI" : "");
  if (gap->key.after) {
    kp_text_quote(out, gap->key.after->brief);
  }
  kp_out_format(out, "%s and %s", gap->key.after ? "" : "the start",
                gap->key.before ? "" : "the end");
  if (gap->key.before) {
    kp_text_quote(out, gap->key.before->brief);
  }
  kp_out_text(out, has_mpi ? ". Look there for serial code or I/O."
                           : ". Look there for serial code, I/O or waiting.");
}

static void find_copies(kp_out *out, const kp_profile *profile) {
  const kp_copy *longest = NULL;
  double total_ns = 0;
  KP_EACH (const kp_copy, copy, profile->copies.rows) {
    if (!kp_copy_is_fill(copy)) {
      longest = longest ? longest : copy;
      total_ns += fmax(copy->total_ns, 0);
    }
  }
  if (longest && total_ns >= fmax(0.25 * profile->run.summed_wall_ns, KP_NOTICEABLE_NS)) {
    kp_out_format(out, "Deep copies take %s%s (%s%%), above all into ", kp_figure_ns(total_ns).text,
                  over_ranks(profile),
                  kp_figure_percent(total_ns, profile->run.summed_wall_ns).text);
    kp_text_quote(out, longest->key.destination->text);
    kp_out_text(out, ". Keep data where it is used.");
  }
}

static void find_contention(kp_out *out, const kp_profile *profile) {
  const kp_run *run = &profile->run;
  // Switches alone also come from short-lived neighbours, such as a terminal reading the trace.
  bool waited = isnan(run->runqueue_ns)
                    ? run->involuntary_switches >= 100 * run->summed_wall_ns / 1e9
                    : run->runqueue_ns >= 0.2 * run->summed_wall_ns;
  if (waited && run->involuntary_switches >= 25 && run->summed_wall_ns >= 10.0 * KP_NOTICEABLE_NS) {
    kp_out_format(out, "The %s preempted %s times",
                  kp_text_has_ranks(profile) ? "ranks were" : "process was",
                  kp_figure_count(run->involuntary_switches).text);
    if (!isnan(run->runqueue_ns)) {
      kp_out_format(out, " and waited %s%s for a core", kp_figure_ns(run->runqueue_ns).text,
                    kp_text_has_ranks(profile) ? " in all" : "");
    }
    kp_out_text(out, ", which inflates times. Check pinning and load.");
  }
}

const kp_rule kp_finding_rules[] = {
    {"imbalance", kp_text_imbalance},
    {"mpi", kp_text_communication},
    {"leak", find_leak},
    {"growth", find_growth},
    {"churn", find_churn},
    {"tiny", find_tiny_kernels},
    {"gap", find_gap},
    {"copies", find_copies},
    {"contended", find_contention},
    {0},
};

void kp_text_findings(kp_out *out, const kp_profile *profile) {
  const char *heading = "\nFindings\n";
  for (const kp_rule *rule = kp_finding_rules; rule->name; rule++) {
    KP_LOCAL_OUT(text, KP_RULE_TEXT_BYTES);
    rule->write(&text, profile);
    if (text.used) {
      kp_out_text(out, heading);
      heading = "";
      kp_paragraph(out, kp_figure_joined("  ", rule->name, "").text, 13, kp_out_string(&text));
    }
  }
}
