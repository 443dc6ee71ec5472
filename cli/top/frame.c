#include "cli/top/frame.h"

#include "common/naming/shorten.h"
#include "common/text/parts.h"

enum {
  MOST_SPACES = 4,
  KERNEL_TABLE_TRIM = 3, // The blank line, the titles, and the row for the rest.
};

typedef struct {
  kp_entry entry;
  const kp_row *row;
  double recent_ns, recent_calls;
} activity;

static double total_weight(const void *kernel) {
  return kp_metrics_weight(((const activity *)kernel)->row->metrics);
}

static double recent_weight(const void *kernel) {
  return ((const activity *)kernel)->recent_ns;
}

// A kernel that is new since then is added to it, without calls.
static const kp_row *as_it_was(kp_profile *earlier, const kp_row *row) {
  return kp_rows_find(&earlier->rows, NULL, row->kind, kp_profile_import_name(earlier, row->name),
                      kp_profile_import_name(earlier, row->device));
}

void kp_frame_refresh(kp_frame *frame) {
  kp_profile *now = frame->follower->now;
  kp_profile *earlier = frame->follower->earlier;
  frame->kernels = (kp_sequence){0};
  frame->name_columns = 0;
  if (!now) {
    return;
  }
  frame->recent_wall_ns = earlier ? now->run.summed_wall_ns - earlier->run.summed_wall_ns : NAN;
  KP_EACH (const kp_row, row, now->rows.kernels) {
    activity *kernel = kp_arena_alloc(now->arena, sizeof *kernel);
    const kp_row *before = earlier ? as_it_was(earlier, row) : NULL;
    if (kernel && before) {
      kernel->recent_ns = fmax(row->metrics[KP_TOTAL_NS] - before->metrics[KP_TOTAL_NS], 0);
      kernel->recent_calls = fmax(row->metrics[KP_CALLS] - before->metrics[KP_CALLS], 0);
    }
    if (kernel) {
      kernel->row = row;
      kp_sequence_append(&frame->kernels, &kernel->entry);
    }
  }
}

typedef struct {
  const kp_frame *frame;
  size_t most;
} kernel_view;

static void put_kernel(kp_table *table, const kp_frame *frame, const activity *kernel) {
  const kp_profile *profile = frame->follower->now;
  const double *metrics = kernel->row->metrics;
  bool estimated = kp_metrics_are_estimated(metrics);
  double recent_s = frame->recent_wall_ns / 1e9 / (double)kp_profile_rank_count(profile);
  kp_table_row(table, 0, kernel->row->name->brief);
  kp_table_cell(table, kernel->row->device ? kernel->row->device->text : "");
  if (isnan(recent_s)) {
    kp_table_cell(table, "");
  } else {
    kp_table_share(table, kernel->recent_ns, frame->recent_wall_ns, estimated);
  }
  kp_table_figure(table, kp_figure_count(kernel->recent_calls / recent_s));
  kp_text_put_total(table, metrics);
  kp_text_put_share(table, profile, metrics);
  kp_text_put_metric(table, metrics, KP_CALLS);
  kp_text_put_metric(table, metrics, KP_MEAN_NS);
}

static void fill_kernels(kp_table *table, const void *context) {
  const kernel_view *view = context;
  kp_row_limit limit = {view->most, 0};
  KP_EACH (const activity, kernel, view->frame->kernels) {
    if (kp_row_fits(&limit)) {
      put_kernel(table, view->frame, kernel);
    }
  }
  kp_table_rest_row(table, 0, limit.left_out, "more");
}

static void write_kernels(kp_out *out, kp_frame *frame, size_t most) {
  const kp_profile *profile = frame->follower->now;
  bool has_recent = !isnan(frame->recent_wall_ns);
  bool by_recent = has_recent && !frame->by_total;
  kp_sequence_sort(&frame->kernels, total_weight);
  if (by_recent) {
    kp_sequence_sort(&frame->kernels, recent_weight);
  }
  const kp_column columns[] = {
      {by_recent ? "Kernels, by recent time" : "Kernels, by total time", KP_WORDS},
      {"device", kp_text_has_devices(profile) ? KP_WORDS : KP_HIDDEN},
      {"%recent", has_recent ? KP_FIGURES : KP_HIDDEN},
      {"calls/s", has_recent ? KP_SPARE_FIGURES : KP_HIDDEN},
      {"total", KP_FIGURES},
      kp_text_margin_column(profile->rows.kernels),
      {"%wall", KP_FIGURES},
      {"calls", KP_SPARE_FIGURES},
      {"mean", KP_SPARE_FIGURES},
      {0},
  };
  if (!kp_table_print(out, columns, fill_kernels, &(kernel_view){frame, most})) {
    kp_out_text(out, "\nNo kernel has been launched.\n");
  }
}

static double earlier_live_bytes(const kp_profile *earlier, const kp_space *space) {
  KP_EACH (const kp_space, other, earlier->spaces.rows) {
    if (strcmp(other->key.name->text, space->key.name->text) == 0) {
      return other->live_bytes;
    }
  }
  return 0;
}

static void fill_spaces(kp_table *table, const void *context) {
  const kp_follower *follower = context;
  kp_row_limit limit = {MOST_SPACES, 0};
  KP_EACH (const kp_space, space, follower->now->spaces.rows) {
    if (!kp_row_fits(&limit)) {
      continue;
    }
    double before = follower->earlier ? earlier_live_bytes(follower->earlier, space) : NAN;
    const kp_site *largest = (const kp_site *)follower->now->live.rows.first;
    while (largest && largest->key.space != space->key.name) {
      largest = (const kp_site *)largest->entry.next;
    }
    kp_table_row(table, 0, space->key.name->text);
    kp_table_figure(table, kp_figure_bytes(space->live_bytes));
    kp_table_figure(table, kp_figure_change(kp_figure_bytes, space->live_bytes - before));
    kp_table_figure(table, kp_figure_bytes(space->peak_bytes));
    kp_table_figure(table, kp_figure_count(space->count));
    kp_table_cell(table, largest ? largest->key.label->text : "");
  }
  kp_table_rest_row(table, 0, limit.left_out, "more");
}

static void write_status(kp_out *out, const kp_frame *frame) {
  const kp_follower *follower = frame->follower;
  KP_LOCAL_OUT(text, 256);
  kp_out_format(&text, "Written %s s ago.",
                kp_figure_fixed(kp_follower_age_ns(follower) / 1e9, 0).text);
  if (!isnan(frame->recent_wall_ns)) {
    double ranks = (double)kp_profile_rank_count(follower->now);
    kp_out_format(&text, " Recent is the last %s.",
                  kp_figure_ns(frame->recent_wall_ns / ranks).text);
  }
  kp_out_text(&text, frame->live ? " Keys: s sort, q quit." : "");
  kp_paragraph(out, "", 0, kp_out_string(&text));
  if (*follower->message) {
    kp_paragraph(out, "", 0, follower->message);
  }
}

static void write_all_but_kernels(kp_out *out, const kp_frame *frame) {
  const kp_follower *follower = frame->follower;
  bool ranks = kp_text_has_ranks(follower->now);
  const kp_column space_columns[] = {
      {"Memory", KP_WORDS},
      {ranks ? "live, all ranks" : "live", KP_FIGURES},
      {"recent", follower->earlier ? KP_FIGURES : KP_HIDDEN},
      {ranks ? "peak, one rank" : "peak", KP_FIGURES},
      {"allocations", KP_SPARE_FIGURES},
      {"most held by", KP_SPARE_WORDS},
      {0},
  };
  kp_text_headline(out, follower->now);
  write_status(out, frame);
  kp_table_print(out, space_columns, fill_spaces, follower);
}

static void count_lines(kp_out *out) {
  size_t *lines = out->context;
  for (size_t i = 0; i < out->used; i++) {
    *lines += out->data[i] == '\n';
  }
}

void kp_frame_write(kp_out *out, kp_frame *frame, size_t lines) {
  kp_profile *profile = frame->follower->now;
  if (!profile) {
    kp_sentence(out, 0, "Waiting for a profile at %s", frame->follower->path);
    kp_sentence(out, 0, "A run writes one every N seconds with KP_INTERVAL=N. q quits.");
    return;
  }
  size_t columns = kp_text_fair_name_columns(out);
  if (columns != frame->name_columns) {
    KP_EACH (kp_name, name, profile->names.rows) {
      name->brief = name->text;
    }
    kp_shorten_names(&profile->names, profile->arena, columns);
    frame->name_columns = columns;
  }
  size_t taken = KERNEL_TABLE_TRIM;
  KP_LOCAL_OUT(trial, 1024);
  trial.display = out->display;
  trial.drain = count_lines;
  trial.context = &taken;
  write_all_but_kernels(&trial, frame);
  kp_out_flush(&trial);

  write_all_but_kernels(out, frame);
  write_kernels(out, frame, lines > taken ? lines - taken : 1);
}
