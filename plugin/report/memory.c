// Collects the spaces and allocation sites from the ledger.
#include "plugin/memory/ledger.h"
#include "plugin/report/collect.h"

static void collect_space(kp_profile *profile, const kp_ledger_space *from) {
  const kp_name *name = kp_profile_name(profile, from->name);
  kp_space *space = KP_LIST_ROW(kp_space, &profile->spaces, profile->arena, name);
  if (space) {
    space->count = (double)from->count;
    space->largest_bytes = (double)from->largest_bytes;
    space->smallest_bytes = (double)from->smallest_bytes;
    space->total_bytes = (double)from->total_bytes;
    space->live_objects = (double)from->live_objects;
    space->live_bytes = (double)from->live_bytes;
    space->peak_bytes = (double)from->peak_bytes;
  }
}

static void collect_site(kp_profile *profile, const kp_ledger_site *from) {
  const kp_name *space = kp_profile_name(profile, from->space->name);
  const kp_name *label = kp_profile_name(profile, from->label);
  const kp_row *row = from->node ? from->node->row : NULL;
  const kp_path *path = kp_profile_path(profile, row);
  kp_site *site = KP_LIST_ROW(kp_site, &profile->sites, profile->arena, space, label, path);
  if (site) {
    site->live_objects += (double)from->live_objects;
    site->live_bytes += (double)from->live_bytes;
    site->internal = kp_label_is_internal(from->label);
  }
}

void kp_collect_memory(kp_profile *profile) {
  bool locked = kp_lock_acquire_within(&kp_ledger.lock, KP_REPORT_PATIENCE_MS);
  for (const kp_ledger_space *space = KP_PEEK(kp_ledger.spaces); space;
       space = KP_PEEK(space->next)) {
    collect_space(profile, space);
  }
  for (const kp_ledger_site *site = KP_PEEK(kp_ledger.sites); site; site = KP_PEEK(site->next)) {
    if (site->live_objects) {
      collect_site(profile, site);
    }
  }
  profile->run.peak_bytes = (double)kp_ledger.peak_bytes;
  if (locked) {
    kp_lock_release(&kp_ledger.lock);
  }
}
