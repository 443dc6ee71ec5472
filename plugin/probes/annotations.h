// What the program says about itself: metadata, marks and DualView activity, which are rare enough
// to share one lock. The environment is kept here too.
#pragma once

// Kokkos declares its metadata before the first event, and so before any probe has started.
void kp_annotations_add_metadata(const char *key, const char *value);
