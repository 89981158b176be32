// Just enough CUDA to run the kernels' own source on the host: a fibre per thread, one block at a time,
// yielding at barriers and warp intrinsics. That checks logic, not races.
#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static
#define DYNAMIC_SHARED(type, name) type* name = (type*)host::dynamic_shared
using std::max;
using std::min;

struct Index { unsigned x, y; };
static Index threadIdx, blockIdx, blockDim, gridDim;

namespace host {
constexpr unsigned MOST_THREADS = 1024, STACK_BYTES = 1 << 16;
struct Barrier { unsigned arrived, passed; };
struct Fibre { jmp_buf state; bool started, done; };
alignas(16) static char dynamic_shared[48 * 1024], stacks[MOST_THREADS][STACK_BYTES];
static Fibre fibres[MOST_THREADS];
static Barrier block_barrier, warp_barriers[MOST_THREADS / 32];
static unsigned long long exchanged[2][MOST_THREADS], events;
static jmp_buf scheduler;
static std::function<void()> kernel;

static void wait(Barrier& barrier, unsigned count) {
  const unsigned passed = barrier.passed;
  events++;
  if (++barrier.arrived == count) barrier = {0, passed + 1};
  while (barrier.passed == passed)
    if (!_setjmp(fibres[threadIdx.x].state)) _longjmp(scheduler, 1);
}

// Every lane's value, once all have given theirs.
static const unsigned long long* share(unsigned long long value) {
  Barrier& barrier = warp_barriers[threadIdx.x / 32];
  unsigned long long* values = exchanged[barrier.passed & 1];
  values[threadIdx.x] = value;
  wait(barrier, 32);
  return values + threadIdx.x / 32 * 32;
}

static void run_thread() {
  kernel();
  fibres[threadIdx.x].done = true, events++;
  _longjmp(scheduler, 1);
}

static void resume(Fibre& fibre) {
  if (_setjmp(scheduler)) return;
  if (fibre.started) _longjmp(fibre.state, 1);
  static ucontext_t start;
  fibre.started = true;
  getcontext(&start);
  start.uc_stack = {stacks[threadIdx.x], 0, STACK_BYTES};
  makecontext(&start, run_thread, 0);
  setcontext(&start);
}

// False if threads wait at a barrier that others never reach.
static bool run_block() {
  memset(dynamic_shared, 0xAB, sizeof dynamic_shared);
  block_barrier = {};
  for (Barrier& barrier : warp_barriers) barrier = {};
  for (unsigned thread = 0; thread < blockDim.x; thread++) fibres[thread].started = fibres[thread].done = false;
  for (bool waiting = true; waiting;) {
    const unsigned long long before = events;
    waiting = false;
    for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) {
      if (!fibres[threadIdx.x].done) resume(fibres[threadIdx.x]);
      waiting |= !fibres[threadIdx.x].done;
    }
    if (waiting && events == before) return false;
  }
  return true;
}

template <class Fields>
int launch(void (*function)(Fields), unsigned x, unsigned y, unsigned threads, const void* fields, unsigned bytes) {
  if (bytes != sizeof(Fields)) return 1;
  kernel = [=] { function(*(const Fields*)fields); };
  gridDim = {x, y}, blockDim = {threads, 1};
  for (blockIdx.y = 0; blockIdx.y < y; blockIdx.y++)
    for (blockIdx.x = 0; blockIdx.x < x; blockIdx.x++)
      if (!run_block()) return 2;
  return 0;
}
}  // namespace host

#define EXPORT(name)                                                                                        \
  extern "C" int launch_##name(unsigned x, unsigned y, unsigned threads, const void* fields, unsigned bytes) { \
    return host::launch(name, x, y, threads, fields, bytes);                                                \
  }

inline void __syncthreads() { host::wait(host::block_barrier, blockDim.x); }
inline void __syncwarp() { host::share(0); }
template <class T> T __shfl_sync(unsigned, T value, unsigned from) { return host::share(value)[from]; }
template <class T> T __shfl_xor_sync(unsigned, T value, unsigned mask) { return host::share(value)[threadIdx.x % 32 ^ mask]; }
template <class T> T __shfl_up_sync(unsigned, T value, unsigned by) {
  return host::share(value)[threadIdx.x % 32 - (threadIdx.x % 32 >= by ? by : 0)];
}
inline unsigned __ballot_sync(unsigned, bool flag) {
  const unsigned long long* flags = host::share(flag);
  unsigned ballot = 0;
  for (unsigned lane = 0; lane < 32; lane++) ballot |= flags[lane] << lane;
  return ballot;
}
template <class T> T atomicAdd(T* address, T value) { return (*address += value) - value; }
template <class T> T __ldg(const T* address) { return *address; }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __clzll(unsigned long long bits) { return bits ? __builtin_clzll(bits) : 64; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
