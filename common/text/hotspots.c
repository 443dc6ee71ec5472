#include "common/text/hotspots.h"

#include "common/model/spread_sums.h"
#include "common/naming/signature.h"
#include "common/symbols/libraries.h"
#include "common/text/parts.h"

enum {
  TOP_ROWS = 10,
  FUNCTION_COLUMNS = 40,
};

void kp_text_function(kp_out *out, const kp_name *function) {
  KP_LOCAL_OUT(brief, 512);
  kp_signature_write_brief(&brief, function ? function->text : KP_OTHER);
  const char *at = kp_out_string(&brief);
  at += kp_starts_with(at, "(anonymous namespace)::") ? strlen("(anonymous namespace)::") : 0;
  size_t bytes = *at == '(' ? strlen(at) : strcspn(at, "(");
  bool is_lambda = strstr(at, "{lambda") || strstr(at, "$_");
  const char *lambda = memmem(at, bytes, "::{lambda", strlen("::{lambda"));
  bytes = lambda ? (size_t)(lambda - at) : bytes;
  bytes +=
      bytes >= strlen("operator") && kp_starts_with(at + bytes - strlen("operator"), "operator()")
          ? 2
          : 0;
  // The namespaces go first, and then the class.
  for (const char *next; bytes > FUNCTION_COLUMNS && (next = memmem(at, bytes, "::", 2)) &&
                         !kp_starts_with(next, "::operator");) {
    bytes -= (size_t)(next + 2 - at);
    at = next + 2;
  }
  kp_out_bytes(out, at, bytes);
  kp_out_text(out, is_lambda ? " (lambda)" : "");
}

bool kp_hotspot_is_of_tool(const kp_hotspot *hotspot) {
  return hotspot->key.callee && kp_module_kind_of(hotspot->key.callee->text) == KP_MODULE_TOOL;
}

bool kp_hotspot_is_host_code(const kp_hotspot *hotspot) {
  return kp_hotspot_is_during(hotspot, KP_DURING_HOST) && !kp_hotspot_is_of_tool(hotspot);
}

const char *kp_text_category(const kp_hotspot *hotspot) {
  if (kp_hotspot_is_of_tool(hotspot)) {
    return "tool";
  }
  if (kp_hotspot_is(hotspot, "io") || kp_hotspot_is(hotspot, "mpi")) {
    return kp_hotspot_is(hotspot, "io") ? "I/O" : "MPI";
  }
  return hotspot->key.category->text;
}

static double total_of(const void *line) {
  return ((const kp_hot_line *)line)->total_ns;
}

kp_sequence kp_hot_lines_of(const kp_profile *profile) {
  kp_list lines = {0};
  kp_spread_sums spreads = {.profile = profile};
  KP_EACH (const kp_hotspot, hotspot, profile->hotspots.rows) {
    kp_source source = hotspot->key.source;
    kp_hot_line *line =
        KP_LIST_ROW(kp_hot_line, &lines, profile->arena, source.function, source.file, source.line,
                    hotspot->key.category, hotspot->key.kernel,
                    kp_hotspot_is_during(hotspot, KP_DURING_OTHER_THREAD));
    if (line) {
      line->largest = line->largest ? line->largest : hotspot;
      line->samples += hotspot->samples;
      line->total_ns += hotspot->total_ns;
      line->blocked_ns += fmax(hotspot->blocked_ns, 0);
      kp_spread_sums_add(&spreads, line->totals, hotspot->totals);
    }
  }
  kp_spread_sums_settle(&spreads);
  kp_sequence_sort(&lines.rows, total_of);
  return lines.rows;
}

void kp_text_activity(kp_out *out, const kp_hotspot *hotspot) {
  if (kp_hotspot_is(hotspot, "program")) {
    return;
  }
  kp_out_text(out, kp_text_category(hotspot));
  if (hotspot->key.callee && hotspot->key.callee != hotspot->key.source.function &&
      !kp_hotspot_is(hotspot, "idle") && !kp_hotspot_is_of_tool(hotspot)) {
    kp_out_text(out, ": ");
    kp_text_function(out, hotspot->key.callee);
  }
}

const char *kp_hot_line_context(const kp_hot_line *line) {
  const kp_path *path = line->largest->key.path;
  if (line->key.kernel) {
    return line->key.kernel->brief;
  }
  if (line->key.is_on_other_thread) {
    return "(another thread)";
  }
  return path ? path->names[path->length - 1]->brief : "";
}

static void put_times(kp_table *table, const kp_profile *profile, const kp_hot_line *line,
                      bool has_blocked) {
  kp_table_figure(table, "total", KP_SHOWN, kp_figure_ns(line->total_ns));
  kp_table_figure(table, "blocked", kp_shown_if(has_blocked),
                  kp_figure_if(line->blocked_ns > 0, kp_figure_ns(line->blocked_ns)));
  if (kp_text_has_ranks(profile)) {
    double rank = line->totals[KP_SPREAD_MAX_RANK];
    kp_table_figure(table, "max", KP_SPARE,
                    kp_figure_if(line->largest, kp_figure_ns(line->totals[KP_SPREAD_MAX])));
    kp_table_figure(table, "on rank", KP_SPARE,
                    kp_figure_if(line->largest, kp_figure_fixed(rank, 0)));
  }
  kp_table_figure(table, "samples", KP_SPARE, kp_figure_count(line->samples));
}

void kp_text_hot_lines(kp_out *out, const kp_profile *profile, kp_sequence lines, size_t most) {
  bool has_lines = false;
  bool has_blocked = false;
  size_t place = 0;
  KP_EACH (const kp_hot_line, line, lines) {
    has_lines |= line->key.file != NULL;
    has_blocked |= place++ < most && line->blocked_ns > 0;
  }
  kp_table *table = KP_TABLE(out, kp_text_has_ranks(profile) ? "Hotspots, all threads and ranks"
                                                             : "Hotspots, all threads");
  while (kp_table_next_pass(table)) {
    kp_row_limit limit = {most, 0};
    kp_hot_line rest = {0};
    KP_EACH (const kp_hot_line, line, lines) {
      if (!kp_row_fits(&limit)) {
        rest.samples += line->samples;
        rest.total_ns += line->total_ns;
        rest.blocked_ns += line->blocked_ns;
        continue;
      }
      KP_LOCAL_OUT(text, 512);
      kp_text_function(&text, line->key.function);
      kp_table_row(table, 0, kp_out_string(&text));
      text.used = 0;
      kp_text_line(&text, line->largest->key.source);
      kp_table_words(table, "line", kp_shown_if(has_lines), kp_out_string(&text));
      text.used = 0;
      kp_text_activity(&text, line->largest);
      kp_table_words(table, "calling", KP_SHOWN, kp_out_string(&text));
      kp_table_words(table, "in", KP_SHOWN, kp_hot_line_context(line));
      put_times(table, profile, line, has_blocked);
    }
    if (kp_table_rest_row(table, 0, limit.left_out, "more")) {
      kp_table_skip(table);
      kp_table_skip(table);
      kp_table_skip(table);
      put_times(table, profile, &rest, has_blocked);
    }
  }
}

bool kp_hot_line_has_nothing_to_do(const void *row, const void *unused) {
  (void)unused;
  const kp_hot_line *line = row;
  return line->key.is_on_other_thread && kp_hotspot_is(line->largest, "idle");
}

void kp_text_hotspots(kp_out *out, const kp_profile *profile) {
  kp_sequence lines = kp_hot_lines_of(profile);
  kp_sequence_remove(&lines, kp_hot_line_has_nothing_to_do, NULL);
  size_t count = 0;
  KP_EACH (const kp_hot_line, line, lines) {
    count += count < TOP_ROWS && kp_text_matters(profile, line->total_ns);
  }
  kp_text_hot_lines(out, profile, lines, count);
}

void kp_text_missing_names(kp_out *out, const kp_profile *profile) {
  double own_ns = 0;
  double unread_ns = 0;
  double without_lines_ns = 0;
  double without_symbols_ns = 0;
  const kp_name *module = NULL; // The largest that lacks something.
  KP_EACH (const kp_hotspot, hotspot, profile->hotspots.rows) {
    kp_source source = hotspot->key.source;
    if (hotspot->key.module && source.function && source.function != hotspot->key.module) {
      own_ns += hotspot->total_ns;
      unread_ns += source.stack ? hotspot->total_ns : 0;
      without_lines_ns += source.file ? 0 : hotspot->total_ns;
      without_symbols_ns += strstr(source.function->text, "+0x") ? hotspot->total_ns : 0;
      module = module || source.file ? module : hotspot->key.module;
    }
  }
  if (!module || without_lines_ns < own_ns / 4) {
    return;
  }
  if (unread_ns > without_lines_ns / 2) {
    kp_out_format(out,
                  "The hotspots are not named yet. kp report names them where it has libdw and "
                  "the same build of %s.",
                  module->text);
  } else if (without_symbols_ns > without_lines_ns / 2) {
    kp_out_format(out,
                  "%s has no symbols. For functions and lines, build it with -g and do not "
                  "strip it.",
                  module->text);
  } else {
    kp_out_format(out, "%s has no line information. For the hotspots' lines, build it with -g.",
                  module->text);
  }
}
