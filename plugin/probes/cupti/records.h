// Reading the buffers that CUPTI delivers.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Gives each record to kp_activity_add. No lock is held while CUPTI is called.
void kp_cupti_read_records(uint8_t *buffer, size_t valid_bytes);
