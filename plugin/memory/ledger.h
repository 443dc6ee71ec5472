// Every allocation that Kokkos announces, by space and by site. One lock serves all threads,
// since memory is often freed by another thread than allocated it.
#pragma once

#include "plugin/record/node.h"
#include "plugin/trace/trace.h"

typedef struct kp_ledger_space kp_ledger_space;

// The allocations of one label, in one space, at one node of a call tree. Never freed.
typedef struct kp_ledger_site {
  kp_link link;
  struct kp_ledger_site *next;
  kp_ledger_space *space;
  const kp_node *node;
  const char *label;
  uint64_t live_objects, live_bytes;
} kp_ledger_site;

struct kp_ledger_space {
  struct kp_ledger_space *next;
  char name[65];
  uint64_t count, total_bytes, largest_bytes, smallest_bytes;
  uint64_t live_objects, live_bytes, peak_bytes;
  kp_ledger_site other; // For labels past a limit.
  // Allocations that there was no memory to remember. Unknown frees are taken to be of these.
  uint64_t forgotten_objects, forgotten_bytes;
};

typedef struct {
  kp_lock lock;
  kp_ledger_space *spaces;
  kp_ledger_site *sites;
  uint64_t live_bytes, peak_bytes; // Of all spaces together.
} kp_ledger_books;

// For the report. The lists only grow.
extern kp_ledger_books kp_ledger;

// `node` is the innermost open call, or NULL.
void kp_ledger_allocate(const kp_node *node, const kp_place *place, uint64_t bytes);
// Matches on space and address alone: Kokkos may give another label or size here.
void kp_ledger_free(const kp_place *place, uint64_t bytes);

// Whether Kokkos allocates under this label for its own use.
bool kp_label_is_internal(const char *label);
