#include "common/naming/family.h"

#include "common/naming/numbers.h"

bool kp_family_write_some(kp_out *out, const char *label, uint64_t counters) {
  const char *written = label;
  for (kp_number number = kp_numbers_of(label); kp_number_next(&number);) {
    if (!kp_number_may_count(&number)) {
      continue;
    }
    if (counters & 1) {
      kp_out_bytes(out, written, (size_t)(number.start - written));
      kp_out_char(out, 'N');
      written = number.end;
    }
    counters >>= 1;
  }
  if (written != label) {
    kp_out_text(out, written);
  }
  return written != label;
}

bool kp_family_write(kp_out *out, const char *label) {
  return kp_family_write_some(out, label, UINT64_MAX);
}
