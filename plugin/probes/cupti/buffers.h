// The buffers that CUPTI fills: a fixed number, used again and again. Any thread may call these.
#pragma once

#include "common/base/arena.h"

bool kp_cupti_buffers_init(kp_arena *arena);
// CUPTI's request. It gets NULL only if all are out.
void kp_cupti_buffers_lend(uint8_t **buffer, size_t *bytes, size_t *most_records);
void kp_cupti_buffers_take_back(const uint8_t *buffer);

// A refusal can crash CUPTI before 12.9, so recording has to pause while a few are still left.
// `is_paused` says whether it does now.
bool kp_cupti_buffers_are_scarce(bool is_paused);
