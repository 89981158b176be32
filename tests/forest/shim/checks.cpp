// The hooks that g++'s sanitizers call before each load, store and undefined operation of a checked kernel.
// They stand in for the sanitizers' own libraries, which know nothing of barriers and must be preloaded.
//
// Two accesses to a byte race if one writes, not both are atomic, and no barrier of both threads lies between
// them. That does not depend on the order in which the threads happened to run.
#include <stdlib.h>

#include <algorithm>
#include <vector>

#include "shim.h"

namespace shim {
namespace {
enum Kind { LOAD, STORE, ATOMIC };
constexpr uint8_t SEVERAL = 255;

// A byte's last access of one kind, or several with no order among them. Time 0 is never.
struct Access { const void* code; uint32_t time; uint8_t warp, lane; };
struct History { Access last[3]; };
struct Watched : Region { bool is_shared; History* histories; };

std::vector<Watched> regions;  // by address
bool knows_global_memory;
uint32_t now, block_began, block_synced, warp_synced[MOST_THREADS / WARP];  // ticks at each of these events

void watch(Region region, bool is_shared) {
  const auto later = [&](const Watched& other) { return other.begin > region.begin; };
  regions.insert(std::find_if(regions.begin(), regions.end(), later), {region, is_shared, nullptr});
}

void forget(bool only_shared) {
  const auto forgets = [&](Watched& region) { return (region.is_shared || !only_shared) && (free(region.histories), true); };
  regions.erase(std::remove_if(regions.begin(), regions.end(), forgets), regions.end());
}

Watched* region_of(const char* address, size_t bytes) {
  const auto after = std::partition_point(regions.begin(), regions.end(), [&](auto& one) { return one.begin <= address; });
  return after != regions.begin() && address + bytes <= after[-1].begin + after[-1].bytes ? &after[-1] : nullptr;
}

bool precedes(const Access& earlier, const Access& access) {
  if (earlier.time < block_began) return !earlier.time;  // nothing orders two blocks
  if (earlier.time < block_synced) return true;
  return earlier.warp == access.warp && (earlier.lane == access.lane || earlier.time < warp_synced[access.warp]);
}

// Afterwards, `last` precedes only what both precede.
void remember(Access& last, const Access& access) {
  if (precedes(last, access)) last = access;
  else if (last.time >= block_began) last = {last.code, now, last.warp == access.warp ? last.warp : SEVERAL, SEVERAL};
}

void check(const void* address, size_t bytes, Kind kind, const void* code) {
  if (is_private(address)) return;
  Watched* region = region_of((const char*)address, bytes);
  if (!region && knows_global_memory) fail({"access out of bounds", code});
  if (!region) return;
  if (!region->histories) region->histories = (History*)calloc(region->bytes, sizeof(History));
  const unsigned thread = thread_index().x;
  const Access access{code, now, uint8_t(thread / WARP), uint8_t(thread % WARP)};
  for (size_t at = (const char*)address - region->begin; bytes--; at++) {
    Access* last = region->histories[at].last;
    for (const Kind other : {LOAD, STORE, ATOMIC})
      if ((kind == STORE || other != kind) && !precedes(last[other], access))
        fail({region->is_shared ? "race in shared memory" : "race in global memory", code, last[other].code});
    remember(last[kind], access);
    if (!region->written) continue;
    if (kind != STORE && !region->written[at])
      fail({region->is_shared ? "read of unwritten shared memory" : "read of unwritten global memory", code});
    region->written[at] = true;
  }
}
}  // namespace

void begin_launch(const Launch& launch) {
  now = 0, knows_global_memory = launch.n_arrays;
  std::fill(std::begin(warp_synced), std::end(warp_synced), 0);
  for (size_t k = 0; k < launch.n_arrays; k++) watch(launch.arrays[k], false);
}
void end_launch() { forget(false); }
void begin_block() { forget(true), block_began = block_synced = ++now; }
void add_shared(Region array) { watch(array, true); }
void order_block() { block_synced = ++now; }
void order_warp(unsigned warp) { warp_synced[warp] = ++now; }

#define CALLER __builtin_return_address(0)
void check_atomic(void* address, size_t bytes) { check(address, bytes, ATOMIC, CALLER); }

#define SIZED_HOOKS(bytes)                                                           \
  void __tsan_read##bytes(void* address) { check(address, bytes, LOAD, CALLER); } \
  void __tsan_write##bytes(void* address) { check(address, bytes, STORE, CALLER); }

extern "C" {
SIZED_HOOKS(1) SIZED_HOOKS(2) SIZED_HOOKS(4) SIZED_HOOKS(8) SIZED_HOOKS(16)
void __tsan_read_range(void* address, size_t bytes) { check(address, bytes, LOAD, CALLER); }
void __tsan_write_range(void* address, size_t bytes) { check(address, bytes, STORE, CALLER); }
void __tsan_init() {}
void __ubsan_handle_type_mismatch_v1(void*, void*) { fail({"misaligned access", CALLER}); }
void __ubsan_handle_out_of_bounds(void*, void*) { fail({"index out of bounds", CALLER}); }
void __ubsan_handle_float_cast_overflow(void*, void*) { fail({"float out of the integer's range", CALLER}); }
void __ubsan_handle_shift_out_of_bounds(void*, void*, void*) { fail({"shift by the integer's width or more", CALLER}); }
void __ubsan_handle_divrem_overflow(void*, void*, void*) { fail({"integer division by zero", CALLER}); }
}
}  // namespace shim
