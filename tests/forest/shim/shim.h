// What the kernels, the scheduler and the memory checks know of each other.
#pragma once
#include <stddef.h>
#include <stdint.h>

namespace shim {
constexpr unsigned MOST_THREADS = 1024, WARP = 32;
struct Index { unsigned x, y; };

// An allocation. `written` has a flag per byte, or is null if every byte has a value.
struct Region { char* begin; size_t bytes; char* written; };

// These two are mirrored in host_kernels.py.
struct Launch {
  Index grid;
  unsigned threads, shared_bytes;
  const void* fields;
  size_t field_bytes;
  const Region* arrays;
  size_t n_arrays;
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

// checks.cpp. Unchecked kernels never call its hooks, so what it is told goes unused.
void begin_launch(const Launch& launch), end_launch(), begin_block(), add_shared(Region array);
void order_block(), order_warp(unsigned warp);
void check_atomic(void* address, size_t bytes);
}  // namespace shim
