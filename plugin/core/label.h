// Whether a caller's label is one that the tool has kept.
#pragma once

#include "common/base/compiler.h"

#include <stdint.h>

// A kept label starts at a multiple of this, and is followed by zeros up to the next.
enum {
  KP_LABEL_ALIGNMENT = 16
};

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define KP_IS_SANITIZED
#endif
#endif

#if defined(__SSE2__) && !defined(KP_IS_SANITIZED) && !defined(__SANITIZE_ADDRESS__) &&            \
    !defined(__SANITIZE_THREAD__)

#include <emmintrin.h>

// Calling strcmp would cost more than the rest of a begin. This reads past the label's end as libc
// does, by aligned blocks that each start within it, and so never reaches another page.
KP_INLINE bool kp_aligned_label_is(const char *kept, uint32_t kept_bytes, const char *label) {
  for (size_t at = 0;; at += KP_LABEL_ALIGNMENT) {
    unsigned same =
        (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_load_si128((const __m128i *)(kept + at)),
                                                   _mm_load_si128((const __m128i *)(label + at))));
    if (at + KP_LABEL_ALIGNMENT > kept_bytes) {
      // A mask, so that Valgrind sees that the bytes after the end play no part.
      unsigned wanted = (2U << kept_bytes % KP_LABEL_ALIGNMENT) - 1;
      return (same & wanted) == wanted;
    }
    if (same != UINT16_MAX) {
      return false;
    }
  }
}

// Strings from the heap are aligned.
KP_INLINE bool kp_label_is_quick(const char *label) {
  return (uintptr_t)label % KP_LABEL_ALIGNMENT == 0;
}

#else

KP_INLINE bool kp_aligned_label_is(const char *kept, uint32_t kept_bytes, const char *label) {
  (void)kept_bytes;
  return strcmp(kept, label) == 0;
}

KP_INLINE bool kp_label_is_quick(const char *label) {
  (void)label;
  return true;
}

#endif

KP_INLINE bool kp_label_is(const char *kept, uint32_t kept_bytes, const char *label) {
  return KP_LIKELY(kp_label_is_quick(label)) ? kp_aligned_label_is(kept, kept_bytes, label)
                                             : strcmp(kept, label) == 0;
}

static inline size_t kp_label_room(size_t bytes) {
  return (bytes / KP_LABEL_ALIGNMENT + 1) * KP_LABEL_ALIGNMENT;
}
