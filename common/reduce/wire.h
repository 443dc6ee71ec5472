// A profile as the message that one rank sends to another.
#pragma once

#include "common/model/profile.h"

typedef struct {
  char *data; // NULL if there was no memory for it.
  size_t bytes;
} kp_message;

// It stores what it reads back into the profile, so no other thread may be using that.
kp_message kp_wire_pack(kp_arena *arena, kp_profile *profile);

// Fills a profile that kp_profile_init has prepared, and that is of use while the message lasts.
// False if this version of kp would not have packed the message.
bool kp_wire_unpack(kp_profile *profile, kp_message message);
