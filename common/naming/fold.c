#include "common/naming/fold.h"

#include "common/model/layout.h"
#include "common/model/merge.h"
#include "common/model/spread_sums.h"
#include "common/naming/families.h"
#include "common/naming/fold_rows.h"

static void note_sites(kp_families *families, kp_sequence sites) {
  KP_EACH (const kp_site, site, sites) {
    kp_families_note(families, site->key.label->text, 0);
  }
}

// Hosts, devices and functions have numbers too, so this goes by what is a label.
static void note_labels(kp_families *families, const kp_profile *profile) {
  const kp_rows *rows = &profile->rows;
  for (const kp_row *row = &rows->root; (row = kp_rows_next(rows, row));) {
    if (!row->flat) {
      double share = row->metrics[KP_TOTAL_NS] / fmax(profile->run.summed_wall_ns, 1);
      kp_families_note(families, row->name->text, fmax(share, 0));
    }
  }
  note_sites(families, profile->live.rows);
  note_sites(families, profile->holders.rows);
  KP_EACH (const kp_churn, churn, profile->churn.rows) {
    kp_families_note(families, churn->key.label->text, 0);
  }
  KP_EACH (const kp_grower, grower, profile->growth.labels.rows) {
    kp_families_note(families, grower->key.label->text, 0);
  }
  KP_EACH (const kp_copy, copy, profile->copies.rows) {
    kp_families_note(families, copy->key.source->text, 0);
    kp_families_note(families, copy->key.destination->text, 0);
  }
  KP_EACH (const kp_dual_view, view, profile->dual_views.rows) {
    kp_families_note(families, view->key.label->text, 0);
  }
  KP_EACH (const kp_mark, mark, profile->marks.rows) {
    kp_families_note(families, mark->key.name->text, 0);
  }
}

// From here on, whatever imports a member gets its family.
static void name_families(kp_profile *folded, const kp_profile *profile,
                          const kp_families *families) {
  KP_EACH (const kp_member, member, families->members.rows) {
    const kp_name *own =
        member->family ? kp_names_find(&profile->names, member->key.label->text) : NULL;
    if (own) {
      kp_name *family = kp_profile_copy_name(folded, member->family->key.name->text);
      family->members++;
      family->has_more_members = member->family->was_folded;
      kp_names_redirect(&folded->names, folded->arena, own->text, family);
    }
  }
}

// The members that went into a folded site, by the lowest rank that has each.
typedef struct {
  kp_entry entry;
  struct {
    kp_site *site;
    double first_rank; // -1 for the row that is about all ranks.
  } key;
  const kp_name *only_label;
  double first_ranks, most_ranks;
} site_members;

static void count_site_member(kp_list *counts, kp_arena *arena, kp_site *site,
                              const kp_site *member) {
  site_members *all = KP_LIST_ROW(site_members, counts, arena, site, -1);
  size_t known = kp_list_count(counts);
  if (all && KP_LIST_ROW(site_members, counts, arena, site, member->first_rank)) {
    bool is_alone = all->first_ranks == 0 || all->only_label == member->key.label;
    all->only_label = is_alone ? member->key.label : NULL;
    all->first_ranks += kp_list_count(counts) > known;
    all->most_ranks = fmax(all->most_ranks, member->ranks);
  }
}

static void settle_sites(kp_sequence counts) {
  KP_EACH (const site_members, count, counts) {
    kp_site *site = count->key.site;
    if (count->first_ranks > 0) {
      site->ranks = fmax(count->most_ranks, count->first_ranks);
      // Where only one of many buffers leaked, the reader needs to know which.
      site->key.label =
          count->only_label && site->key.label->members ? count->only_label : site->key.label;
    }
  }
}

// Merging takes its records for those of different ranks, which members are not.
static void fold_list(kp_profile *folded, const kp_profile *profile, const kp_profile_list *which) {
  kp_list *list = kp_list_in(folded, which);
  kp_list site_counts = {0};
  kp_spread_sums spreads = {.profile = folded};
  *list = (kp_list){0};
  for (const kp_entry *from = kp_list_in(profile, which)->rows.first; from; from = from->next) {
    void *record = kp_record_blank(folded, which->layout);
    if (!record) {
      return;
    }
    kp_record_import(folded, which->layout, record, from);
    void *added = kp_record_add(folded, list, which->layout, record);
    KP_EACH_FIELD (field, which->layout) {
      if (added && kp_field_is_spread(field)) {
        kp_spread_sums_add(&spreads, &KP_FIELD(double, added, field),
                           &KP_FIELD(double, from, field));
      }
    }
    if (added && which->layout == &kp_site_layout) {
      count_site_member(&site_counts, folded->arena, added, (const kp_site *)from);
    }
  }
  settle_sites(site_counts.rows);
  kp_spread_sums_settle(&spreads);
}

static void sum_repeats(kp_profile *folded, const kp_profile *profile) {
  KP_EACH (kp_churn, churn, folded->churn.rows) {
    churn->repeats = 0;
  }
  KP_EACH (const kp_churn, member, profile->churn.rows) {
    kp_churn *churn = KP_LIST_ROW(kp_churn, &folded->churn, folded->arena,
                                  kp_profile_import_name(folded, member->key.space),
                                  kp_profile_import_name(folded, member->key.label));
    if (churn) {
      churn->repeats += member->repeats;
    }
  }
}

// These say how the run was started, and in which very step it stands.
static bool keeps_members(const kp_profile_list *list) {
  return list->layout == &kp_setting_layout || list->layout == &kp_rank_layout;
}

static void fold_into(kp_profile *folded, const kp_profile *profile, const kp_families *families) {
  *folded = *profile;
  folded->names = (kp_list){0};
  folded->paths = (kp_index){0};
  folded->blank_record = folded->series_room = (kp_buffer){0};
  kp_import_in_flight(folded, &profile->run);
  for (const kp_profile_list *list = kp_profile_lists; list->key; list++) {
    if (keeps_members(list)) {
      fold_list(folded, profile, list);
    }
  }
  name_families(folded, profile, families);
  for (const kp_profile_list *list = kp_profile_lists; list->key; list++) {
    if (!keeps_members(list)) {
      fold_list(folded, profile, list);
    }
  }
  sum_repeats(folded, profile);
  kp_record_import(folded, &kp_growth_layout, &folded->growth, &profile->growth);
  kp_fold_rows(folded, &profile->rows);
  kp_profile_order(folded);
}

static kp_profile *folded_or_same(kp_profile *profile, const kp_families *families) {
  kp_arena *arena = profile->arena;
  kp_profile *folded = kp_arena_alloc(arena, sizeof *folded);
  if (folded) {
    fold_into(folded, profile, families);
  }
  return arena->failed ? profile : folded;
}

void kp_profiles_fold(kp_profile **profiles, size_t count, const kp_fold_exception *apart) {
  kp_families families = {.arena = profiles[0]->arena};
  bool had_failed = families.arena->failed;
  for (size_t i = 0; i < count; i++) {
    note_labels(&families, profiles[i]);
  }
  if (kp_families_settle(&families)) {
    KP_EACH (kp_member, member, families.members.rows) {
      if (apart && member->family &&
          apart->picks(member->key.label->text, member->family->key.name->text, apart->context)) {
        member->family = NULL;
      }
    }
    for (size_t i = 0; i < count; i++) {
      profiles[i] = folded_or_same(profiles[i], &families);
    }
  }
  // The original lacks nothing for a copy that could not be made. Of several, one may be folded.
  families.arena->failed = count == 1 ? had_failed : families.arena->failed;
}
