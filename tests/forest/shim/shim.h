// What the kernels, the scheduler and the memory checks know of each other.
#pragma once
#include <stddef.h>
#include <stdint.h>

namespace shim {
constexpr unsigned MOST_THREADS = 1024, WARP = 32;
struct Index { unsigned x, y; };

// An allocation. `written` has a flag per byte, or is null if every byte has a value.
struct Region { char* begin; size_t bytes; char* written; };

// These three are mirrored in host_kernels.py.
struct Counts { uint64_t requested, missed, global_atomics, shared_atomics, instructions, busy_lanes, barriers; };
struct Launch {
  Index grid;
  unsigned threads, shared_bytes;
  const void* fields;
  size_t field_bytes;
  const Region* arrays;
  size_t n_arrays;
  Counts* counts;  // what a counted launch adds to
  size_t cache_per_warp;  // bytes, shared memory included
};
struct Fault { const char* what; const void *code, *earlier_code; };  // no `what`, no fault

// scheduler.cpp. A thread's place never changes, so the compiler may keep it across a barrier.
[[gnu::const]] Index thread_index(), block_index(), block_size(), grid_size();
enum Collective { SYNC, SHUFFLE, BALLOT, SUM, MAX };
uint64_t meet_warp(Collective collective, uint64_t value, unsigned from_lane = 0);
void meet_block();
constexpr unsigned DYNAMIC = 0;
void* shared_array(unsigned number, size_t bytes);
Fault run(const Launch& launch, void (*kernel)(const void*), size_t field_bytes, unsigned most_threads);
[[noreturn]] void fail(Fault fault);
bool is_private(const void* address);

// checks.cpp or counts.cpp. Plain kernels never call the hooks, so what these are told goes unused.
void begin_launch(const Launch& launch), end_launch(), begin_block(), add_shared(Region array);
void order_block(), order_warp(unsigned warp), converge_warp(unsigned warp);
enum Kind { LOAD, STORE, ATOMIC };
void on_access(const void* address, size_t bytes, Kind kind, const void* code);

// hooks.cpp
void on_atomic(void* address, size_t bytes);
}  // namespace shim
