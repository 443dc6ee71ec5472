// A fast hash for labels. It reads every byte: template names differ only deep inside.
#pragma once

#include "common/base/compiler.h"

KP_INLINE uint64_t kp_hash_mix(uint64_t a, uint64_t b) {
  a ^= 0x9e3779b97f4a7c15U;
  b ^= 0xd6e8feb86659fd93U;
#ifdef __SIZEOF_INT128__
  __uint128_t product = (__uint128_t)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
  uint64_t product = (a ^ (b >> 32)) * (b | 1);
  return product ^ (product >> 32);
#endif
}

KP_INLINE uint64_t kp_hash_word(const char *at) {
  uint64_t word;
  memcpy(&word, at, sizeof word);
  return word;
}

KP_INLINE uint64_t kp_hash_bytes(const void *data, size_t bytes, uint64_t seed) {
  const char *at = data;
  const char *end = at + bytes;
  uint64_t hash = seed + bytes;
  if (bytes < 8) {
    uint64_t word = 0;
    for (; at < end; at++) {
      word = word << 8 | (unsigned char)*at;
    }
    return kp_hash_mix(word, hash);
  }
  for (; end - at > 16; at += 16) {
    hash = kp_hash_mix(kp_hash_word(at), kp_hash_word(at + 8) ^ hash);
  }
  // The last two words may overlap what came before, and each other.
  return kp_hash_mix(kp_hash_word(end - KP_MIN(bytes, 16)), kp_hash_word(end - 8) ^ hash);
}
