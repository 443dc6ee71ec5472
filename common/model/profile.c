#include "common/model/profile.h"

#include "common/base/hash.h"

#include <math.h>

static const kp_row *nearest_region(const kp_row *row) {
  while (row && row->kind != KP_REGION) {
    row = row->parent;
  }
  return row;
}

static bool path_leads_to(const kp_path *path, const kp_row *row) {
  size_t length = path->length;
  for (; row && length && path->names[length - 1] == row->name; length--) {
    row = nearest_region(row->parent);
  }
  return !length && (!row || path->length == KP_LONGEST_PATH);
}

const kp_path *kp_profile_path(kp_profile *profile, const kp_row *row) {
  row = nearest_region(row);
  size_t length = 0;
  uint64_t hash = 0;
  for (const kp_row *region = row; region && length < KP_LONGEST_PATH;
       region = nearest_region(region->parent)) {
    hash = kp_hash_mix(hash, region->name->entry.link.hash);
    length++;
  }
  KP_EACH_WITH_HASH (const kp_path, path, &profile->paths, hash) {
    if (path_leads_to(path, row)) {
      return path;
    }
  }
  kp_path *path =
      length ? kp_arena_alloc(profile->arena, sizeof *path + length * sizeof(kp_name *)) : NULL;
  if (path) {
    path->length = length;
    for (; length; row = nearest_region(row->parent)) {
      path->names[--length] = row->name;
    }
    kp_index_add(&profile->paths, profile->arena, &path->link, hash);
  }
  return path;
}

double kp_site_base_bytes(const kp_site *site) {
  double header_bytes = kp_starts_with(site->key.space->text, "HIP") ? 256 : 128;
  return site->bytes + site->objects * header_bytes;
}

bool kp_site_is_leak(const kp_profile *profile, const kp_site *site) {
  return profile->run.status == KP_STATUS_FINALIZED && !site->internal;
}

void kp_profile_add_phase(kp_profile *profile, const char *name, bool is_region,
                          const double *metrics) {
  const kp_name *key = kp_profile_name(profile, name);
  size_t known = kp_list_count(&profile->phases);
  kp_phase *phase = KP_LIST_ROW(kp_phase, &profile->phases, profile->arena, key, is_region);
  if (kp_list_count(&profile->phases) > known) {
    kp_metrics_clear(phase->metrics);
  }
  if (phase) {
    kp_metrics_merge(phase->metrics, metrics);
  }
}

void kp_profile_warn(kp_profile *profile, const char *code, const char *subject,
                     const char *message, double count) {
  const kp_name *code_name = kp_profile_name(profile, code);
  const kp_name *subject_name = kp_profile_copy_name(profile, subject);
  kp_warning *warning =
      KP_LIST_ROW(kp_warning, &profile->warnings, profile->arena, code_name, subject_name);
  if (!warning) {
    return;
  }
  if (!warning->message) {
    warning->message = kp_profile_copy_name(profile, message);
  }
  warning->count += count;
}

const char *kp_profile_metadata(const kp_profile *profile, const char *key) {
  KP_EACH (const kp_setting, setting, profile->run.metadata.rows) {
    if (strcmp(setting->key.name->text, key) == 0) {
      return setting->value->text;
    }
  }
  return NULL;
}

static double space_weight(const void *space) {
  return ((const kp_space *)space)->peak_bytes;
}

static double site_weight(const void *site) {
  return ((const kp_site *)site)->bytes;
}

static double churn_weight(const void *churn) {
  return ((const kp_churn *)churn)->bytes;
}

static double grower_weight(const void *row) {
  const kp_grower *grower = row;
  return grower->to_bytes - grower->from_bytes;
}

static double gap_weight(const void *gap) {
  return ((const kp_gap *)gap)->total_ns;
}

static double phase_weight(const void *row) {
  const kp_phase *phase = row;
  return phase->key.is_region ? phase->metrics[KP_TOTAL_NS] : INFINITY;
}

static double copy_weight(const void *copy) {
  return ((const kp_copy *)copy)->total_ns;
}

static double dual_view_weight(const void *row) {
  const kp_dual_view *view = row;
  return view->counts[KP_SYNC_TO_DEVICE] + view->counts[KP_SYNC_TO_HOST];
}

static double mark_weight(const void *mark) {
  return ((const kp_mark *)mark)->count;
}

// The main work is the main loop; else the span of the kernels; else the whole run.
static double middle_of_work_ns(const kp_profile *profile) {
  const kp_name *loop = profile->growth.loop;
  double first_ns = NAN;
  double last_ns = NAN;
  KP_EACH (const kp_row, row, loop ? profile->rows.regions : profile->rows.kernels) {
    if (!loop || row->name == loop) {
      first_ns = fmin(first_ns, row->metrics[KP_FIRST_NS]);
      last_ns = fmax(last_ns, row->metrics[KP_LAST_NS]);
    }
  }
  return isnan(first_ns) ? profile->run.wall_ns / 2 : (first_ns + last_ns) / 2;
}

void kp_profile_complete(kp_profile *profile) {
  kp_rows_complete(&profile->rows);
  kp_chain_sort(&profile->spaces.rows, space_weight);
  kp_chain_sort(&profile->live.rows, site_weight);
  kp_chain_sort(&profile->holders.rows, site_weight);
  kp_chain_sort(&profile->churn.rows, churn_weight);
  double middle_ns = profile->churn.rows.first ? middle_of_work_ns(profile) : 0;
  KP_EACH (kp_churn, churn, profile->churn.rows) {
    churn->ongoing = churn->last_ns >= middle_ns;
    churn->late = churn->first_ns > middle_ns;
  }
  kp_chain_sort(&profile->growth.labels.rows, grower_weight);
  kp_chain_sort(&profile->gaps.rows, gap_weight);
  kp_chain_sort(&profile->phases.rows, phase_weight);
  kp_chain_sort(&profile->copies.rows, copy_weight);
  kp_chain_sort(&profile->dual_views.rows, dual_view_weight);
  kp_chain_sort(&profile->marks.rows, mark_weight);
  profile->run.partial |= profile->arena->failed;
}

const char *kp_status_name(kp_status status) {
  static const char *const names[] = {"finalized", "exited", "signal", "running"};
  return names[status];
}
