// The part of CUDA that the kernels use. Every warp intrinsic is for all 32 lanes.
#include "shim.h"

#define __CUDA_ARCH__ 800  // one meeting of a warp to a reduction, where older cards take five
#define __device__
#define __global__
#ifndef __forceinline__
#define __forceinline__ inline
#endif
#define __launch_bounds__(...)
#define threadIdx shim::thread_index()
#define blockIdx shim::block_index()
#define blockDim shim::block_size()
#define gridDim shim::grid_size()

// host_kernels.py puts these in place of __shared__ declarations, and after the kernels.
#define STATIC_SHARED(type, name, count) \
  auto& name = *(type(*)[count])shim::shared_array(__COUNTER__ + 1, sizeof(type[count]))
#define DYNAMIC_SHARED(type, name) type* name = (type*)shim::shared_array(shim::DYNAMIC, 0)
#define EXPORT(kernel, Fields, most_threads)                                                       \
  extern "C" [[gnu::visibility("default"), gnu::no_sanitize_thread]] shim::Fault launch_##kernel(  \
      const shim::Launch* launch) {                                                                \
    return shim::run(*launch, call_kernel<Fields, kernel>, sizeof(Fields), most_threads);          \
  }
template <class Fields, void kernel(Fields)> void call_kernel(const void* fields) { kernel(*(const Fields*)fields); }

inline void __syncthreads() { shim::meet_block(); }
inline void __syncwarp() { shim::meet_warp(shim::SYNC, 0); }
inline unsigned __ballot_sync(unsigned, bool flag) { return shim::meet_warp(shim::BALLOT, flag); }
inline unsigned __reduce_add_sync(unsigned, unsigned value) { return shim::meet_warp(shim::SUM, value); }
inline unsigned __reduce_max_sync(unsigned, unsigned value) { return shim::meet_warp(shim::MAX, value); }

template <class T> T __shfl_sync(unsigned, T value, unsigned from) {
  static_assert(T(0.5) == 0, "the shim shuffles integers only");
  return shim::meet_warp(shim::SHUFFLE, value, from % shim::WARP);
}
template <class T> T __shfl_xor_sync(unsigned lanes, T value, unsigned mask) {
  return __shfl_sync(lanes, value, threadIdx.x ^ mask);
}
template <class T> T __shfl_up_sync(unsigned lanes, T value, unsigned by) {
  return __shfl_sync(lanes, value, threadIdx.x - (threadIdx.x % shim::WARP >= by ? by : 0));
}

// Hidden from the hooks, which would take it for a plain load and store.
template <class T> [[gnu::no_sanitize_thread]] T add_unseen(T* address, T value) { return (*address += value) - value; }
template <class T> [[gnu::always_inline]] inline T atomicAdd(T* address, T value) {
#ifdef __SANITIZE_THREAD__
  shim::on_atomic(address, sizeof(T));
#endif
  return add_unseen(address, value);
}

template <class T> T __ldg(const T* address) { return *address; }
template <class T> T min(T a, T b) { return b < a ? b : a; }
template <class T> T max(T a, T b) { return a < b ? b : a; }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __clzll(unsigned long long bits) { return bits ? __builtin_clzll(bits) : 64; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
