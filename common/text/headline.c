// The first lines of the summary: what ran, how long, and how much of that was in kernels.
#include "common/base/escape.h"
#include "common/text/parts.h"
#include "common/text/summary.h"

#include <math.h>
#include <signal.h>

enum {
  MAX_DEVICES_NAMED = 3,
  MAX_IN_FLIGHT_NAMED = 10,
  IN_FLIGHT_COLUMNS = 100,
};

static void put_devices(kp_out *out, const kp_profile *profile) {
  const kp_name *named[MAX_DEVICES_NAMED];
  size_t count = 0;
  KP_EACH (const kp_row, row, profile->rows.kernels) {
    size_t i = 0;
    while (i < count && named[i] != row->device) {
      i++;
    }
    if (i < count || !row->device || count == MAX_DEVICES_NAMED) {
      continue;
    }
    named[count++] = row->device;
    kp_out_text(out, row->device->text);
    double threads = profile->run.openmp_threads;
    if (strcmp(row->device->text, "OpenMP") == 0 && threads > 0) {
      kp_out_format(out, " x %s thread%s", kp_figure_count(threads).text, kp_plural(threads));
    }
    kp_out_text(out, ", ");
  }
}

static void write_title(kp_out *out, const kp_profile *profile) {
  const kp_run *run = &profile->run;
  KP_LOCAL_OUT(setting, 256);
  const char *version = kp_profile_metadata(profile, "Kokkos Version");
  if (version) {
    kp_out_text(&setting, "Kokkos ");
    kp_escape_within(&setting, version, 12);
    kp_out_text(&setting, ", ");
  }
  put_devices(&setting, profile);
  double ranks = (double)kp_profile_rank_count(profile);
  if (ranks > 1) {
    kp_out_text(&setting, kp_figure_count(ranks).text);
    if (run->world_size > ranks) {
      kp_out_format(&setting, " of %s", kp_figure_count(run->world_size).text);
    }
    kp_out_text(&setting, " ranks, ");
  } else if (run->world_size > 1 || run->rank > 0) {
    kp_out_format(&setting, "rank %s", kp_figure_fixed(run->rank, 0).text);
    if (run->world_size > 1) {
      kp_out_format(&setting, " of %s", kp_figure_fixed(run->world_size, 0).text);
    }
    kp_out_text(&setting, ", ");
  }
  kp_out_text(&setting, kp_status_name(run->status));

  size_t room = KP_PAGE_COLUMNS - KP_MIN(setting.used, KP_PAGE_COLUMNS - 24);
  // The folder of the program would crowd out its arguments.
  const char *command = run->command ? run->command : "";
  for (const char *at = command; *at && *at != ' '; at++) {
    command = *at == '/' ? at + 1 : command;
  }
  kp_out_spaces(out, room - kp_escape_within(out, command, room - 4));
  kp_escape_within(out, kp_out_string(&setting), KP_PAGE_COLUMNS - room);
  kp_out_char(out, '\n');
  if (run->label) {
    kp_paragraph(out, "Label ", 6, run->label);
  }
}

static void write_time(kp_out *out, const kp_profile *profile) {
  const kp_run *run = &profile->run;
  double ranks = fmax((double)kp_profile_rank_count(profile), 1);
  double wall_ns = run->summed_wall_ns / ranks;
  double kernel_ns = run->kernel_ns / ranks;
  kp_out_format(out, "%s %s%s kernels %s (%s%%", ranks > 1 ? "Mean wall" : "Wall",
                kp_figure_ns(wall_ns).text, run->kernel_threads > 1 ? "," : " =",
                kp_figure_ns(kernel_ns).text, kp_figure_percent(kernel_ns, fmax(wall_ns, 1)).text);
  if (run->kernel_threads > 1) {
    kp_out_format(out, ", summed over %s threads)", kp_figure_count(run->kernel_threads).text);
  } else {
    double outside_ns = fmax(wall_ns - kernel_ns, 0);
    kp_out_format(out, ") + outside %s (%s%%)", kp_figure_ns(outside_ns).text,
                  kp_figure_percent(outside_ns, fmax(wall_ns, 1)).text);
  }
  double launches = 0;
  KP_EACH (const kp_row, row, profile->rows.kernels) {
    launches += row->metrics[KP_CALLS];
  }
  kp_out_format(out, "    %s launch%s", kp_figure_count(launches).text, launches == 1 ? "" : "es");
  if (profile->spaces.rows.first) {
    kp_out_format(out, "    peak %s", kp_figure_bytes(run->peak_bytes).text);
    if (ranks > 1) {
      kp_out_format(out, " on rank %s", kp_figure_fixed(run->peak_rank, 0).text);
    }
  }
  kp_out_char(out, '\n');
}

static const char *signal_name(double number) {
  static const struct {
    int number;
    const char *name;
  } names[] = {{SIGABRT, "SIGABRT"}, {SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},
               {SIGFPE, "SIGFPE"},   {SIGILL, "SIGILL"},   {SIGTERM, "SIGTERM"},
               {SIGINT, "SIGINT"},   {SIGXCPU, "SIGXCPU"}};
  for (size_t i = 0; i < KP_COUNT(names); i++) {
    if (names[i].number == number) {
      return names[i].name;
    }
  }
  return "a signal";
}

void kp_summary_describe_ending(kp_out *out, const kp_run *run) {
  if (run->status == KP_STATUS_SIGNAL) {
    kp_out_format(out, "%s (signal %s) arrived", signal_name(run->signal),
                  kp_figure_fixed(run->signal, 0).text);
  } else if (run->status == KP_STATUS_MPI_FINALIZE) {
    kp_out_text(out, "The figures were taken at MPI_Finalize, before Kokkos::finalize, so what was "
                     "still live is no leak");
  } else {
    kp_out_text(out, run->status == KP_STATUS_EXITED ? "exit() came before Kokkos::finalize"
                                                     : "Still running");
  }
  if (run->merged && run->status != KP_STATUS_MPI_FINALIZE) {
    kp_out_format(out, " on rank %s", kp_figure_fixed(run->status_rank, 0).text);
  }
  size_t count = run->in_flight_count;
  kp_out_text(out, count ? ". In flight: " : ". Nothing was in flight.");
  // Of too many, the first and the last say the most.
  size_t skipped = count - KP_MIN(count, MAX_IN_FLIGHT_NAMED);
  for (size_t i = 0; i < count; i++) {
    kp_out_text(out, i ? " > " : "");
    if (skipped && i == MAX_IN_FLIGHT_NAMED / 2) {
      kp_out_format(out, "(%zu more) > ", skipped);
      i += skipped;
    }
    kp_escape_within(out, run->in_flight[i]->brief, IN_FLIGHT_COLUMNS);
  }
}

static void write_caveats(kp_out *out, const kp_run *run) {
  if (run->status != KP_STATUS_FINALIZED) {
    KP_LOCAL_OUT(ending, 2048);
    kp_summary_describe_ending(&ending, run);
    kp_paragraph(out, "", 0, kp_out_string(&ending));
  }
  if (run->overhead_ns > 0.02 * run->summed_wall_ns) {
    kp_out_format(out, "The tool's own work, such as the trace, took %s%s%s\n",
                  kp_figure_ns(run->overhead_ns).text, run->merged ? " in all" : "",
                  run->threads > 1 ? " over all threads. A worker's share slows its kernel."
                                   : ". It is kept out of the times of kernels and regions.");
  }
  if (run->launch_times) {
    kp_out_text(out, "Asynchronous kernels ran without fences: their times are launch times.\n");
  } else if (run->fence && strcmp(run->fence, "never") == 0) {
    kp_out_text(out, "Fences are off (KP_FENCE=never): kernel times are launch times.\n");
  }
  if (run->partial) {
    kp_out_text(out, "Partial: a limit was reached, and the excess is counted under " KP_OTHER
                     ". See the warnings.\n");
  }
}

void kp_text_headline(kp_out *out, const kp_profile *profile) {
  write_title(out, profile);
  if (kp_text_has_ranks(profile)) {
    kp_text_rank_shares(out, profile);
  }
  write_time(out, profile);
  write_caveats(out, &profile->run);
}
