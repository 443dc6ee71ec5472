#include "cli/read/roll_call.h"

#include "cli/io/message.h"
#include "common/base/figure.h"
#include "common/base/out.h"

enum {
  MOST_RANGES_NAMED = 10
};

// The ranks of one run agree on all of this. Their commands may differ.
typedef struct {
  kp_entry entry;
  struct {
    const kp_name *job, *launch;
    double world_size;
    const char *loner; // The file, for a process that was a run of its own.
  } key;
  const char *first_path;
} run;

// A rank of a run, or one process whatever its run.
typedef struct {
  kp_entry entry;
  struct {
    const run *of;
    const kp_name *host;
    double rank, pid, wall_ns;
  } key;
  const char *path;
  bool is_merged; // The file is a merge, and may well lie among the files that it was made of.
} claim;

static const kp_name *name_of(kp_roll_call *roll, const char *text) {
  return kp_names_copy(&roll->names, roll->arena, text);
}

// The claim, if it had been made before; else NULL.
static const claim *stake(claim *place, const char *path, bool is_merged) {
  if (!place || place->path) {
    return place;
  }
  place->path = path;
  place->is_merged = is_merged;
  return NULL;
}

static void say_given_twice(const kp_run *facts, double rank, const claim *earlier,
                            const char *path) {
  kp_say("rank %s of %s%s is given twice: in %s and in %s", kp_figure_fixed(rank, 0).text,
         facts->job ? "job " : "one run", facts->job ? facts->job : "", earlier->path, path);
  if (earlier->is_merged != facts->merged) {
    kp_say("%s is a merged profile. Give it or its ranks' files, not both",
           facts->merged ? path : earlier->path);
  }
}

static run *find_run(kp_roll_call *roll, const kp_run *facts, const char *path, bool alone) {
  run *found =
      KP_LIST_ROW(run, &roll->runs, roll->arena, name_of(roll, facts->job),
                  name_of(roll, facts->launch), fmax(facts->world_size, 0), alone ? path : NULL);
  if (found && !found->first_path) {
    found->first_path = path;
  }
  return found;
}

bool kp_roll_call_add(kp_roll_call *roll, const kp_profile *profile, const char *path) {
  const kp_run *facts = &profile->run;
  // A batch job may run a serial program many times, and each of those is rank 0 of it.
  bool alone = facts->world_size == 1;
  const run *of = find_run(roll, facts, path, alone);
  KP_EACH (const kp_rank, rank, profile->ranks.rows) {
    const claim *same_process = stake(KP_LIST_ROW(claim, &roll->claims, roll->arena, NULL,
                                                  name_of(roll, kp_name_text(rank->key.host)),
                                                  rank->key.rank, rank->key.pid, rank->key.wall_ns),
                                      path, facts->merged);
    const claim *same_rank =
        stake(KP_LIST_ROW(claim, &roll->claims, roll->arena, of, NULL, rank->key.rank, 0, 0), path,
              facts->merged);
    // A merged profile may hold one rank of several runs, and so meet itself.
    same_rank = same_rank && same_rank->path == path ? NULL : same_rank;
    if (same_process || (same_rank && facts->job)) {
      say_given_twice(facts, rank->key.rank, same_process ? same_process : same_rank, path);
      return false;
    }
    if (same_rank) {
      find_run(roll, facts, path, true); // Its launcher names no job, but it must be another run.
    }
  }
  return true;
}

typedef struct {
  kp_out *text;
  double count;
  size_t ranges;
} absentees;

static void note_missing(absentees *missing, double first, double end) {
  if (!(end > first)) {
    return;
  }
  missing->count += end - first;
  if (missing->ranges++ >= MOST_RANGES_NAMED) {
    kp_out_text(missing->text, missing->ranges == MOST_RANGES_NAMED + 1 ? ", ..." : "");
    return;
  }
  kp_out_format(missing->text, "%s%s", missing->ranges > 1 ? ", " : "",
                kp_figure_fixed(first, 0).text);
  if (end > first + 1) {
    kp_out_format(missing->text, "-%s", kp_figure_fixed(end - 1, 0).text);
  }
}

static void warn_of_missing_ranks(const kp_profile *merged) {
  KP_LOCAL_OUT(text, 1024);
  absentees missing = {.text = &text};
  double expected = 0;
  KP_EACH (const kp_rank, rank, merged->ranks.rows) {
    note_missing(&missing, expected, rank->key.rank);
    expected = rank->key.rank + 1;
  }
  note_missing(&missing, expected, merged->run.world_size);
  if (missing.ranges) {
    kp_say_warning("%s of %s ranks %s missing: %s", kp_figure_count(missing.count).text,
                   kp_figure_count(fmax(merged->run.world_size, expected)).text,
                   missing.count == 1 ? "is" : "are", kp_out_string(&text));
  }
}

void kp_roll_call_finish(const kp_roll_call *roll, const kp_profile *merged) {
  const run *first = (const run *)roll->runs.rows.first;
  if (first && first->entry.next) {
    kp_say_warning("the files are from %zu different runs, such as %s and %s. Each is taken as "
                   "further ranks of one job; 'kp report' and 'kp merge' pick one with --job.",
                   kp_list_count(&roll->runs), first->first_path,
                   ((const run *)first->entry.next)->first_path);
  }
  warn_of_missing_ranks(merged);
}
