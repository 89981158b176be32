// Finds races, stray accesses and reads of unwritten memory.
//
// Two accesses to a byte race if one writes, not both are atomic, and no barrier of both threads lies between
// them. That does not depend on the order in which the threads happened to run.
#include <stdlib.h>

#include <algorithm>
#include <vector>

#include "shim.h"

namespace shim {
namespace {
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
}  // namespace

void on_access(const void* address, size_t bytes, Kind kind, const void* code) {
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
void converge_warp(unsigned) {}
}  // namespace shim
