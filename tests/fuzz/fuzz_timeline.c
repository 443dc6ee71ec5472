// Any bytes as a timeline: what the converter accepts must come out as valid JSON.
#include "cli/timeline/perfetto.h"

#include <jansson.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
  static char text[4 << 20];
  FILE *file = count ? fmemopen((void *)bytes, count, "r") : NULL;
  if (!file) {
    return 0;
  }
  kp_timeline_reader reader;
  kp_timeline_survey survey;
  if (kp_timeline_begin(&reader, file) && kp_timeline_take_survey(&reader, &survey, NULL, NULL) &&
      kp_timeline_begin(&reader, file)) {
    kp_out out = kp_out_over(text, sizeof text);
    kp_perfetto trace = {.out = &out, .origin_ns = survey.header.origin_ns / 2};
    kp_perfetto_open(&trace);
    bool accepted = kp_perfetto_add(&trace, &reader, &survey);
    kp_perfetto_close(&trace);
    json_t *document = json_loadb(text, out.used, JSON_DECODE_INT_AS_REAL, NULL);
    if (accepted && !out.cut && !document) {
      abort();
    }
    json_decref(document);
  }
  (void)fclose(file);
  return 0;
}
