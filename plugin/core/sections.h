// Profile sections. They overlap freely and may pass between threads, so they stand outside the
// call trees, in one table under a lock.
#pragma once

#include "common/model/profile.h"
#include "plugin/core/recorder.h"

// The id of a section that could not be created. Events for it are ignored.
#define KP_NO_SECTION UINT32_MAX

uint32_t kp_section_create(const char *label);
void kp_section_start(kp_recorder *recorder, uint32_t id);
void kp_section_stop(kp_recorder *recorder, uint32_t id, uint64_t now);
// `recorder` may be NULL.
void kp_section_destroy(kp_recorder *recorder, uint32_t id);

// The most rows that kp_sections_collect will add.
size_t kp_sections_count(void);
// A section that is running is timed up to `now`.
void kp_sections_collect(kp_profile *profile, size_t count, kp_reading *scratch, uint64_t now,
                         double ns_per_tick);
