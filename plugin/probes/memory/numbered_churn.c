#include "plugin/probes/memory/numbered_churn.h"

#include "common/naming/families.h"
#include "common/naming/family.h"
#include "plugin/sys/clock.h"

// A site's memory begins or ends being live.
typedef struct {
  kp_entry entry;
  uint64_t ticks;
  double objects; // Negative at its end.
} change;

typedef struct {
  kp_entry entry;
  struct {
    const kp_name *space, *label;
  } key;
  kp_sequence changes;
  const kp_ledger_label *last_label;
  size_t labels; // At most: one whose sites are not neighbours counts again.
  double count, bytes;
  uint64_t first_ticks, last_ticks;
} family;

static void add_change(kp_arena *arena, family *sum, uint64_t ticks, double objects) {
  change *added = kp_arena_alloc(arena, sizeof *added);
  if (added) {
    *added = (change){.ticks = ticks, .objects = objects};
    kp_sequence_append(&sum->changes, &added->entry);
  }
}

void kp_numbered_churn_note(kp_numbered_churn *churn, const kp_ledger_site *site) {
  kp_profile *profile = churn->profile;
  KP_LOCAL_OUT(text, 512);
  if (!site->count || !kp_family_write(&text, site->label->text) || text.cut) {
    return;
  }
  family *sum = KP_LIST_ROW(family, &churn->families, profile->arena,
                            kp_profile_name(profile, site->space->name),
                            kp_profile_copy_name(profile, kp_out_string(&text)));
  if (!sum) {
    return;
  }
  sum->first_ticks = sum->labels ? KP_MIN(sum->first_ticks, site->first_ticks) : site->first_ticks;
  sum->last_ticks = KP_MAX(sum->last_ticks, site->last_ticks);
  sum->labels += site->label != sum->last_label;
  sum->last_label = site->label;
  sum->count += (double)site->count;
  sum->bytes += (double)site->total_bytes;
  add_change(profile->arena, sum, site->first_ticks, (double)site->count);
  if (!site->live_objects) {
    add_change(profile->arena, sum, site->last_free_ticks, -(double)site->count);
  }
}

// The ledger's clock is coarse. What happened at one tick counts as live together.
static bool is_earlier(const void *one, const void *other, const void *unused) {
  (void)unused;
  const change *a = one;
  const change *b = other;
  return a->ticks < b->ticks || (a->ticks == b->ticks && a->objects > b->objects);
}

static double most_live(family *sum) {
  double live = 0;
  double most = 0;
  kp_sequence_sort_by(&sum->changes, is_earlier, NULL);
  KP_EACH (const change, next, sum->changes) {
    live += next->objects;
    most = fmax(most, live);
  }
  return most;
}

void kp_numbered_churn_finish(kp_numbered_churn *churn) {
  kp_profile *profile = churn->profile;
  KP_EACH (family, sum, churn->families.rows) {
    double repeats = sum->labels >= KP_FEWEST_FAMILY_MEMBERS ? sum->count - most_live(sum) : 0;
    kp_churn *row =
        repeats >= KP_FEWEST_CHURN_REPEATS && !profile->arena->failed
            ? KP_LIST_ROW(kp_churn, &profile->churn, profile->arena, sum->key.space, sum->key.label)
            : NULL;
    if (row) {
      double first_ns = kp_ticks_to_run_ns(sum->first_ticks, churn->ns_per_tick);
      row->first_ns = row->count > 0 ? fmin(row->first_ns, first_ns) : first_ns;
      row->last_ns = fmax(row->last_ns, kp_ticks_to_run_ns(sum->last_ticks, churn->ns_per_tick));
      row->count += sum->count;
      row->bytes += sum->bytes;
      row->repeats += repeats;
    }
  }
}
