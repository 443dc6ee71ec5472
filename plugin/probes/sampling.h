// KP_SAMPLE: which calls of one thing are timed, and what they say about the others.
//
// The first two are timed, and stand for themselves: they may be slow for reasons of their own. Of
// each N after them one is timed, at a random place, so that no period of the program's can keep
// step with it. One thread uses a sampler; any may read it. Zeroed, it is ready.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct kp_sampler {
  uint64_t begun, chosen, random;
  uint64_t timed, second_ticks;
  uint64_t sum_ticks, max_ticks, squares_bits;   // Of the random ones; squares about the second.
  uint64_t passed, passed_ticks, last_end_ticks; // Of the calls that were passed over.
} kp_sampler;

// Whether the call that begins now is to be timed. The name seeds the choice, with a `site` that
// differs between the samplers of one name: their margins are added up as if independent.
bool kp_sampler_takes(kp_sampler *sampler, const char *name, uint64_t site);
void kp_sampler_add(kp_sampler *sampler, uint64_t ticks);
// `ticks` is what the call took on the host, which on a device is only its launch.
void kp_sampler_pass(kp_sampler *sampler, uint64_t ticks, uint64_t end_ticks);

// Adds the calls that were passed over to the figures of those that were timed. Returns how much
// longer they are taken to have lasted than they did on the host, in nanoseconds.
double kp_sampler_estimate(const kp_sampler *sampler, double ns_per_tick, double *metrics);
