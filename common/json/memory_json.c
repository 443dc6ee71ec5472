#include "common/json/members.h"

#include <math.h>

static void put_site(kp_json *json, const kp_site *site) {
  kp_json_put_name(json, "label", site->key.label);
  kp_json_open(json, "path", '[');
  for (size_t i = 0; i < kp_path_length(site->key.path); i++) {
    kp_json_put_name(json, NULL, site->key.path->names[i]);
  }
  kp_json_close(json, ']');
  kp_json_number(json, "count", site->objects);
  kp_json_number(json, "bytes", site->bytes);
  if (site->key.function) {
    kp_json_put_name(json, "function", site->key.function);
    kp_json_put_name(json, "file", site->key.file);
    kp_json_number(json, "line", site->key.line ? (double)site->key.line : NAN);
  }
}

static void put_space(kp_json *json, const kp_space *space, kp_chain holders) {
  kp_json_open(json, NULL, '{');
  kp_json_put_name(json, "name", space->key.name);
  kp_json_number(json, "count", space->count);
  kp_json_number(json, "largest_bytes", space->largest_bytes);
  kp_json_number(json, "smallest_bytes", space->smallest_bytes);
  kp_json_number(json, "total_bytes", space->total_bytes);
  kp_json_number(json, "live_objects", space->live_objects);
  kp_json_number(json, "live_bytes", space->live_bytes);
  kp_json_number(json, "dead_objects", space->count - space->live_objects);
  kp_json_number(json, "dead_bytes", space->total_bytes - space->live_bytes);
  kp_json_number(json, "peak_bytes", space->peak_bytes);
  kp_json_open(json, "at_peak", '[');
  KP_EACH (const kp_site, site, holders) {
    if (site->key.space == space->key.name) {
      kp_json_open(json, NULL, '{');
      put_site(json, site);
      kp_json_close(json, '}');
    }
  }
  kp_json_close(json, ']');
  kp_json_close(json, '}');
}

static void put_live(kp_json *json, const void *item) {
  const kp_site *site = item;
  kp_json_put_name(json, "space", site->key.space);
  put_site(json, site);
  kp_json_number(json, "base_bytes", kp_site_base_bytes(site));
  kp_json_bool(json, "internal", site->internal);
}

static void put_churn(kp_json *json, const void *item) {
  const kp_churn *churn = item;
  kp_json_put_name(json, "space", churn->key.space);
  kp_json_put_name(json, "label", churn->key.label);
  kp_json_number(json, "count", churn->count);
  kp_json_number(json, "bytes", churn->bytes);
  kp_json_number(json, "repeats", churn->repeats);
  kp_json_number(json, "first_ns", churn->first_ns);
  kp_json_number(json, "last_ns", churn->last_ns);
  kp_json_bool(json, "ongoing", churn->ongoing);
}

static void put_fit(kp_json *json, const char *key, const kp_fit *fit) {
  kp_json_open(json, key, '{');
  kp_json_number(json, "bytes_per_step", fit->bytes_per_step);
  kp_json_number(json, "r_squared", fit->r_squared);
  kp_json_bool(json, "steady", fit->steady);
  kp_json_close(json, '}');
}

static void put_grower(kp_json *json, const void *item) {
  const kp_grower *grower = item;
  kp_json_put_name(json, "space", grower->key.space);
  kp_json_put_name(json, "label", grower->key.label);
  kp_json_number(json, "from_bytes", grower->from_bytes);
  kp_json_number(json, "to_bytes", grower->to_bytes);
}

static void put_growth(kp_json *json, const kp_growth *growth) {
  kp_json_open(json, "growth", '{');
  kp_json_string(json, "step", growth->loop ? "iteration" : "second");
  kp_json_put_name(json, "region", growth->loop);
  kp_json_number(json, "samples", growth->samples);
  put_fit(json, "tracked", &growth->tracked);
  put_fit(json, "rss", &growth->rss);
  kp_json_put_all(json, "labels", growth->labels.rows, put_grower);
  kp_json_close(json, '}');
}

static void put_series(kp_json *json, kp_series series) {
  kp_json_open(json, "memory_series", '[');
  for (size_t i = 0; i < series.count; i++) {
    kp_json_open(json, NULL, '{');
    kp_json_number(json, "time_ns", series.samples[i].time_ns);
    kp_json_number(json, "tracked_bytes", series.samples[i].tracked_bytes);
    kp_json_number(json, "rss_bytes", series.samples[i].rss_bytes);
    kp_json_close(json, '}');
  }
  kp_json_close(json, ']');
}

void kp_json_put_memory(kp_json *json, const kp_profile *profile) {
  kp_json_open(json, "spaces", '[');
  KP_EACH (const kp_space, space, profile->spaces.rows) {
    put_space(json, space, profile->holders.rows);
  }
  kp_json_close(json, ']');
  kp_json_put_all(json, "live", profile->live.rows, put_live);
  kp_json_put_all(json, "churn", profile->churn.rows, put_churn);
  put_growth(json, &profile->growth);
  put_series(json, profile->memory_series);
}
