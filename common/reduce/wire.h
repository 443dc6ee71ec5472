// Profiles as the messages that ranks exchange. Ranks agree on their rows first, so that figures
// can travel as the dense matrix, without any names.
#pragma once

#include "common/model/profile.h"

typedef struct {
  char *data; // NULL if there was no memory for it.
  size_t bytes;
} kp_parcel;

// The keys of the timed rows, in the order of kp_rows_next.
kp_parcel kp_wire_pack_rows(kp_arena *arena, const kp_profile *profile);
// Adds the rows that `into` lacks. Profiles that start empty and get the same parcel have the same
// matrix. False if the parcel is not one that this version packs.
bool kp_wire_add_rows(kp_profile *into, kp_parcel parcel);

// The matrix, the histograms and all records, of a profile whose rows came from one parcel.
kp_parcel kp_wire_pack_figures(kp_arena *arena, const kp_profile *profile);
// False, with `into` unchanged, unless the matrix has the header of its own. `scratch` is needed
// only for the call.
bool kp_wire_merge_figures(kp_profile *into, kp_parcel parcel, kp_arena *scratch);
