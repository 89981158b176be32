// The threads that share a node: a warp or a whole block, behind one interface.
#pragma once
#include "keyed.cuh"

constexpr u32 ALL_LANES = 0xffffffffu;

DEVICE u32 lane() { return threadIdx.x & 31; }
DEVICE u32 lanes_before(u32 ballot) { return __popc(ballot & ((1u << lane()) - 1)); }

struct Sum {
  static DEVICE u32 of(u32 a, u32 b) { return a + b; }
#if __CUDA_ARCH__ >= 800
  static DEVICE u32 of_warp(u32 value) { return __reduce_add_sync(ALL_LANES, value); }
#endif
};
struct Max {
  static DEVICE u32 of(u32 a, u32 b) { return max(a, b); }
#if __CUDA_ARCH__ >= 800
  static DEVICE u32 of_warp(u32 value) { return __reduce_max_sync(ALL_LANES, value); }
#endif
};

// The sum over the lanes before this one.
DEVICE u32 sum_before(u32 value) {
  u32 running = value;
#pragma unroll
  for (u32 step = 1; step < 32; step *= 2) {
    const u32 earlier = __shfl_up_sync(ALL_LANES, running, step);
    if (lane() >= step) running += earlier;
  }
  return running - value;
}

// Two counts of at most a block's size, in the halves of a word.
struct Tally {
  u32 before, total;
  static DEVICE u32 first(u32 counts) { return counts & 0xffff; }
  static DEVICE u32 second(u32 counts) { return counts >> 16; }
};

struct Warp {
  static DEVICE u32 rank() { return lane(); }
  static DEVICE u32 size() { return 32; }
  static DEVICE u32 warp() { return 0; }
  static DEVICE void sync() { __syncwarp(); }

  template <class Operation>
  static DEVICE u32 reduce(u32 value) {
#if __CUDA_ARCH__ >= 800
    return Operation::of_warp(value);
#else
    for (u32 step = 16; step; step /= 2) value = Operation::of(value, __shfl_xor_sync(ALL_LANES, value, step));
    return value;
#endif
  }

  // How many threads before this one, and in all, raise each flag.
  static DEVICE Tally tally(bool first, bool second) {
    const u32 firsts = __ballot_sync(ALL_LANES, first), seconds = __ballot_sync(ALL_LANES, second);
    return {lanes_before(firsts) | lanes_before(seconds) << 16, (u32)(__popc(firsts) | __popc(seconds) << 16)};
  }
};

struct Block {
  static DEVICE u32 rank() { return threadIdx.x; }
  static DEVICE u32 size() { return blockDim.x; }
  static DEVICE u32 warp() { return threadIdx.x / 32; }
  static DEVICE void sync() { __syncthreads(); }

  // Lane i of every warp receives warp i's value, or zero.
  static DEVICE u32 exchange(u32 value) {
    __shared__ u32 of_warps[32];
    __syncthreads();
    if (lane() == 0) of_warps[warp()] = value;
    __syncthreads();
    return lane() < size() / 32 ? of_warps[lane()] : 0;
  }

  template <class Operation>
  static DEVICE u32 reduce(u32 value) {
    return Warp::reduce<Operation>(exchange(Warp::reduce<Operation>(value)));
  }

  static DEVICE Tally tally(bool first, bool second) {
    const Tally own = Warp::tally(first, second);
    const u32 counts = exchange(own.total);
    return {own.before + Warp::reduce<Sum>(lane() < warp() ? counts : 0), Warp::reduce<Sum>(counts)};
  }
};

template <class Team> DEVICE u32 sum_of(u32 value) { return Team::template reduce<Sum>(value); }
template <class Team> DEVICE u32 max_of(u32 value) { return Team::template reduce<Max>(value); }
template <class Team> DEVICE u32 min_of(u32 value) { return ~max_of<Team>(~value); }

template <class Team>
DEVICE u64 largest_of(u64 value) {
  const u32 high = max_of<Team>(value >> 32);
  return (u64)high << 32 | max_of<Team>(value >> 32 == high ? (u32)value : 0);
}

// The same next number in every thread of the team, each number to one team.
template <class Team>
DEVICE u32 take_next(u32* counter) { return max_of<Team>(Team::rank() == 0 ? atomicAdd(counter, 1u) : 0); }
