// kp export --format perfetto: from the operands to the trace.
#include "cli/export/export.h"
#include "cli/io/inputs.h"
#include "cli/io/message.h"
#include "cli/timeline/perfetto.h"
#include "common/base/scratch.h"

#include <errno.h>

// Takes the survey without a trace, and with one converts.
static bool read_file(const char *path, kp_timeline_survey *survey, kp_perfetto *trace) {
  FILE *file = fopen(path, "re");
  if (!file) {
    kp_say("%s: %s", path, strerror(errno));
    return false;
  }
  kp_timeline_reader reader;
  bool done =
      kp_timeline_begin(&reader, file) &&
      (trace ? kp_perfetto_add(trace, &reader, survey) : kp_timeline_take_survey(&reader, survey));
  if (!done) {
    kp_say("%s: %s", path, reader.problem);
  } else if (!trace && !survey->is_whole) {
    kp_say_warning("%s is cut short or still being written, and is converted up to byte %zu", path,
                   (size_t)reader.offset);
  }
  (void)fclose(file);
  return done;
}

static bool is_new(kp_inputs inputs, const kp_timeline_survey *surveys, size_t place) {
  const kp_timeline_survey *latest = &surveys[place];
  for (size_t i = 0; i < place; i++) {
    if (surveys[i].origin_ns == latest->origin_ns && surveys[i].rank == latest->rank &&
        surveys[i].pid == latest->pid) {
      kp_say("rank %u of one run is given twice: in %s and in %s", latest->rank,
             inputs.files[i].path, inputs.files[place].path);
      return false;
    }
  }
  return true;
}

// The first file that cannot be of the same run as one before it, or 0.
static size_t first_stranger(const kp_timeline_survey *surveys, size_t count, size_t *earlier) {
  for (size_t i = 1; i < count; i++) {
    for (*earlier = 0; *earlier < i; ++*earlier) {
      const kp_timeline_survey *other = &surveys[*earlier];
      if (surveys[i].run != other->run || surveys[i].world_size != other->world_size ||
          surveys[i].rank == other->rank) {
        return i;
      }
    }
  }
  return 0;
}

// One file by name is a rank that somebody has picked.
static void call_roll(kp_inputs inputs, const kp_timeline_survey *surveys) {
  size_t earlier = 0;
  size_t stranger = first_stranger(surveys, inputs.count, &earlier);
  if (stranger) {
    kp_say_warning("the files are from different runs, such as %s and %s",
                   inputs.files[earlier].path, inputs.files[stranger].path);
  } else if (inputs.count < surveys->world_size &&
             (inputs.count > 1 || inputs.files->from_folder)) {
    kp_say_warning("the trace has %zu of the run's %u ranks", inputs.count, surveys->world_size);
  }
}

static bool convert(kp_out *out, kp_inputs inputs, kp_timeline_survey *surveys) {
  kp_perfetto trace = {.out = out, .origin_ns = UINT64_MAX};
  for (size_t i = 0; i < inputs.count; i++) {
    if (!read_file(inputs.files[i].path, &surveys[i], NULL) || !is_new(inputs, surveys, i)) {
      return false;
    }
    trace.origin_ns = KP_MIN(trace.origin_ns, surveys[i].origin_ns);
  }
  call_roll(inputs, surveys);
  kp_perfetto_open(&trace);
  for (size_t i = 0; i < inputs.count; i++) {
    kp_show_progress("converting", i, inputs.count);
    if (!read_file(inputs.files[i].path, &surveys[i], &trace)) {
      return false;
    }
  }
  kp_show_progress("converting", inputs.count, inputs.count);
  kp_perfetto_close(&trace);
  return true;
}

bool kp_export_perfetto(kp_out *out, char *const *operands, size_t count) {
  kp_scratch memory;
  kp_scratch_init(&memory);
  kp_inputs inputs;
  bool done = kp_inputs_find(&inputs, &memory.arena, operands, count, ".timeline");
  kp_timeline_survey *surveys =
      done ? kp_arena_alloc(&memory.arena, inputs.count * sizeof *surveys) : NULL;
  if (done && !surveys) {
    kp_say("out of memory");
  }
  done = surveys && convert(out, inputs, surveys);
  kp_scratch_release(&memory);
  return done;
}
