#include "cli/timeline/events.h"

#include "common/json/writer.h"

#include <math.h>

#define LATEST_NS 4e18

static uint64_t ns_at(const kp_conversion *c, uint64_t ticks) {
  uint64_t origin_ticks = c->reader->header.origin_ticks;
  double since_origin = (double)(ticks - KP_MIN(ticks, origin_ticks)) * c->survey->ns_per_tick;
  return KP_MIN(c->survey->header.origin_ns - c->trace->origin_ns, (uint64_t)LATEST_NS) +
         (uint64_t)fmin(since_origin, LATEST_NS);
}

static void put_microseconds(kp_out *out, const char *key, uint64_t ns) {
  kp_out_text(out, key);
  kp_out_decimal(out, ns / 1000);
  char decimals[] = {'.', (char)('0' + ns / 100 % 10), (char)('0' + ns / 10 % 10),
                     (char)('0' + ns % 10)};
  kp_out_bytes(out, decimals, sizeof decimals);
}

void kp_event_put_string(kp_out *out, const char *key, const char *text) {
  kp_out_text(out, key);
  kp_json_string(&(kp_json){.out = out}, NULL, text);
}

void kp_event_open(const kp_conversion *c, const char *phase, size_t tid) {
  kp_out_text(c->out, ",\n{\"ph\":\"");
  kp_out_text(c->out, phase);
  kp_out_text(c->out, "\",\"pid\":");
  kp_out_decimal(c->out, c->trace->processes);
  kp_out_text(c->out, ",\"tid\":");
  kp_out_decimal(c->out, tid);
}

void kp_event_put_title(const kp_conversion *c, const char *of, size_t tid, const char *title,
                        uint64_t place) {
  kp_event_open(c, "M", tid);
  kp_out_format(c->out, ",\"name\":\"%s_name\"", of);
  kp_event_put_string(c->out, ",\"args\":{\"name\":", title);
  kp_out_text(c->out, "}}");
  kp_event_open(c, "M", tid);
  kp_out_format(c->out, ",\"name\":\"%s_sort_index\",\"args\":{\"sort_index\":%zu}}", of,
                (size_t)place);
}

const char *kp_event_keep_member(kp_conversion *c, const char *key, const char *text,
                                 const char *kind) {
  size_t bytes = 6 * strlen(text) + 64; // \u0000 is the longest escape.
  char *kept = kp_arena_alloc(&c->memory.arena, bytes);
  if (kept) {
    kp_out out = kp_out_over(kept, bytes);
    kp_event_put_string(&out, key, text);
    if (kind) {
      kp_event_put_string(&out, ",\"cat\":", kind);
    }
  }
  return kept;
}

void kp_event_open_at(const kp_conversion *c, const char *phase, size_t tid, uint64_t ticks) {
  kp_event_open(c, phase, tid);
  put_microseconds(c->out, ",\"ts\":", ns_at(c, ticks));
}

void kp_event_open_slice(const kp_conversion *c, size_t tid, uint64_t start_ticks,
                         uint64_t end_ticks) {
  kp_event_open_at(c, "X", tid, start_ticks);
  put_microseconds(c->out,
                   ",\"dur\":", ns_at(c, KP_MAX(end_ticks, start_ticks)) - ns_at(c, start_ticks));
}

const char *kp_event_keep_name(kp_conversion *c, const char *text, const char *kind) {
  const kp_name *name = c->trace->briefs ? kp_names_find(c->trace->briefs, text) : NULL;
  return kp_event_keep_member(c, ",\"name\":", name ? name->brief : text, kind);
}
