// Which recorder belongs to which thread. A thread that exits hands its recorder on to the next
// one that appears, so memory follows the number of threads alive at once.
#pragma once

#include "plugin/core/recorder.h"

enum {
  KP_THREAD_SLOT_BITS = 12
};

// Static, so that the first thread can always record, and finds its recorder at once.
extern __attribute__((visibility("hidden"))) kp_recorder kp_first_recorder;

// A cache in front of the thread-specific key. Of two threads with one slot, the first keeps it.
extern kp_recorder *kp_thread_slots[1 << KP_THREAD_SLOT_BITS];

KP_INLINE kp_recorder **kp_thread_slot(uintptr_t self) {
  return &kp_thread_slots[(uint64_t)self * 0x9e3779b97f4a7c15U >> (64 - KP_THREAD_SLOT_BITS)];
}

// This thread's recorder, or NULL for every rare case: a new thread, foreign ends to read, or a
// tool that is not recording.
KP_INLINE kp_recorder *kp_threads_quick(void) {
  uintptr_t self = kp_thread_self();
  if (KP_LIKELY(KP_PEEK(kp_first_recorder.quick_owner) == self)) {
    return &kp_first_recorder;
  }
  kp_recorder *recorder = KP_PEEK(*kp_thread_slot(self));
  return KP_LIKELY(recorder && KP_PEEK(recorder->quick_owner) == self) ? recorder : NULL;
}

// The calling thread becomes thread 0.
void kp_threads_init(void);
// Once the clock is chosen.
void kp_threads_start(void);
// This thread's recorder, with its foreign ends read. NULL once stopped, or without memory.
kp_recorder *kp_threads_attach(void);
// The same, but it makes none and takes no lock, so that a call from outside Kokkos may ask.
const kp_recorder *kp_threads_own(void);
// Sends every thread's next event through kp_threads_attach. Takes no lock.
void kp_threads_close_hot_paths(void);
// No thread gets a recorder any more. Takes no lock.
void kp_threads_stop(void);

// Hands an end to the other recorder that issued `id`. False if there is none.
bool kp_threads_pass_end(const kp_recorder *from, uint64_t id, uint64_t now);
// For a report: whether an end for `id` waits at the recorder, and when it came.
bool kp_threads_find_foreign_end(const kp_recorder *recorder, uint64_t id, uint64_t *ticks);

// A host kernel that is open on some thread, or NULL. A worker inside a kernel sees it for sure,
// since the launch ordered the two.
const kp_node *kp_threads_open_host_kernel(const kp_frame *except);

// Any thread may walk all recorders.
// NOLINTBEGIN(bugprone-macro-parentheses): a declared name cannot take any.
#define KP_EACH_RECORDER(name)                                                                     \
  for (const kp_recorder *name = &kp_first_recorder; name; name = KP_PEEK(name->next))
// NOLINTEND(bugprone-macro-parentheses)

unsigned kp_threads_count(void);

// Calls that came on a thread for which there was no recorder.
void kp_threads_count_lost(kp_kind kind);
uint64_t kp_threads_lost(kp_kind kind);
