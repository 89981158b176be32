// Every random draw is a hash of where it is made, so no schedule can change it.
#pragma once

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

#define DEVICE __device__ __forceinline__

enum Stream { BAG = -8, ROOT, DONORS, LEFT, RIGHT, COLUMNS, TURN, SHADOWS };

// SplitMix64's finaliser.
DEVICE u64 mix(u64 key, i64 value) {
  u64 h = key + (u64)(value + 1) * 0x9E3779B97F4A7C15ull;
  h = (h ^ h >> 30) * 0xBF58476D1CE4E5B9ull;
  h = (h ^ h >> 27) * 0x94D049BB133111EBull;
  return h ^ h >> 31;
}

// A number in [0, limit), from the key's low half.
DEVICE u32 below(u64 key, u32 limit) { return __umulhi((u32)key, limit); }

DEVICE u32 bit_length(u64 value) { return 64 - __clzll(value); }

DEVICE u32 scramble(u32 half, u32 key) {
  u32 h = (half + key) * 0x7FEB352Du;
  return (h ^ h >> 15) * 0x846CA68Bu >> 16;
}

// An element of the permutation of [0, n) that the key names: eight Feistel rounds over a rectangle
// that barely holds n, repeated until inside it, then rotated.
DEVICE u32 permuted(u64 key, u32 index, u32 n) {
  const u32 low_bits = bit_length(n) / 2, mask = (1u << low_bits) - 1, n_high = ((n - 1) >> low_bits) + 1;
  do {
    u32 high = index >> low_bits, low = index & mask;
#pragma unroll
    for (int shift = 0; shift < 32; shift += 8) {
      high += scramble(low, key >> shift) * n_high >> 16;
      high = min(high, high - n_high);
      low ^= scramble(high, key >> (shift + 4)) & mask;
    }
    index = high << low_bits | low;
  } while (index >= n);
  index += below(mix(key, TURN), n);
  return index >= n ? index - n : index;
}
