// In place of checks.cpp: the same hooks count a kernel's memory instructions as a warp would issue them.
//
// Lanes run one after another here, so each logs its accesses until its warp next meets. The k-th visits of all
// lanes to one place in the code then make one instruction. Warps that meet at a barrier are taken to advance in step.
#include <algorithm>
#include <unordered_map>
#include <vector>

#include "shim.h"

namespace shim {
namespace {
constexpr size_t SECTOR = 32, WIDEST_ACCESS = 16, LEAST_CACHE = 1024, CACHE_SLOTS = 1 << 16;

struct Place { std::vector<unsigned> instructions; unsigned lane, visits; };
struct Logged { Place* place; uintptr_t address, end; Kind kind; bool is_shared; };
struct Instruction { Kind kind; bool is_shared; unsigned time, lanes, n_sectors; };

// A block's share of the first-level cache, first in, first out.
struct Cache {
  struct Slot { uintptr_t sector; uint64_t arrival; } slots[CACHE_SLOTS];
  uint64_t arrivals;

  bool misses(uintptr_t sector, size_t capacity) {
    Slot& slot = slots[(sector * 0x9E3779B97F4A7C15 >> 32) % CACHE_SLOTS];
    if (slot.sector == sector && arrivals - slot.arrival < capacity) return false;
    return slot = {sector, ++arrivals}, true;
  }
};

Launch launch;
std::unordered_map<const void*, Place> places;
std::vector<Region> shared;
size_t shared_bytes;
std::vector<Logged> logs[MOST_THREADS];
bool has_logs[MOST_THREADS / WARP];
Cache cache;
std::vector<Instruction> instructions;
struct Sectors { Sectors() {} uintptr_t list[WARP]; };  // left unset, for speed
std::vector<Sectors> sectors;
std::vector<uint64_t> by_time;

void join_lanes(unsigned warp) {
  if (!has_logs[warp]) return;
  has_logs[warp] = false;
  std::vector<Place*> visited;
  for (unsigned lane = 0; lane < WARP; lane++) {
    unsigned time = 0;
    for (const Logged& access : logs[warp * WARP + lane]) {
      Place& place = *access.place;
      if (place.instructions.empty()) visited.push_back(&place);
      if (place.lane != lane || place.instructions.empty()) place.lane = lane, place.visits = 0;
      if (place.visits == place.instructions.size()) {
        place.instructions.push_back(instructions.size());
        instructions.push_back({access.kind, access.is_shared}), sectors.emplace_back();
      }
      const unsigned number = place.instructions[place.visits++];
      Instruction& joined = instructions[number];
      joined.lanes++, joined.time = std::max(joined.time, time++);
      uintptr_t *list = sectors[number].list, *end = list + joined.n_sectors, sector = access.address / SECTOR;
      if (!access.is_shared && std::find(list, end, sector) == end) list[joined.n_sectors++] = sector;
    }
    logs[warp * WARP + lane].clear();
  }
  for (Place* place : visited) place->instructions.clear();
}

void count_instructions() {
  for (uint64_t number = 0; number < instructions.size(); number++)
    by_time.push_back((uint64_t)instructions[number].time << 32 | number);
  std::sort(by_time.begin(), by_time.end());
  const size_t warps = launch.threads / WARP, whole = warps * launch.cache_per_warp;
  const size_t capacity = std::max(whole - std::min(whole, shared_bytes), warps * LEAST_CACHE) / SECTOR;
  Counts& counts = *launch.counts;
  for (const uint32_t number : by_time) {
    const Instruction& one = instructions[number];
    counts.instructions++, counts.busy_lanes += one.lanes, counts.requested += one.n_sectors;
    if (one.kind == ATOMIC) (one.is_shared ? counts.shared_atomics : counts.global_atomics) += one.lanes;
    for (unsigned k = 0; k < one.n_sectors; k++)
      counts.missed += one.kind != LOAD || cache.misses(sectors[number].list[k], capacity);
  }
  instructions.clear(), sectors.clear(), by_time.clear();
}

void flush_block() {
  for (unsigned warp = 0; warp < launch.threads / WARP; warp++) join_lanes(warp);
  count_instructions();
}
}  // namespace

void converge_warp(unsigned warp) {
  if (has_logs[warp]) join_lanes(warp), count_instructions();
}

void on_access(const void* pointer, size_t bytes, Kind kind, const void* code) {
  if (is_private(pointer)) return;
  const uintptr_t address = (uintptr_t)pointer;
  const unsigned thread = thread_index().x;
  std::vector<Logged>& log = logs[thread];
  if (!log.empty() && kind != ATOMIC) {  // g++ takes an aligned struct field by field, where a GPU takes it whole
    const Logged& last = log.back();
    if (last.kind == kind && last.address / WIDEST_ACCESS == address / WIDEST_ACCESS && bytes >= 4 &&
        last.place != &places[code] && (last.end == address || last.address == address + bytes))
      return (void)(log.back().address = std::min(last.address, address), log.back().end = std::max(last.end, address + bytes));
  }
  const auto holds = [&](const Region& array) { return address - (uintptr_t)array.begin < array.bytes; };
  log.push_back({&places[code], address, address + bytes, kind, std::any_of(shared.begin(), shared.end(), holds)});
  has_logs[thread / WARP] = true;
}

void begin_launch(const Launch& asked) { launch = asked; }
void end_launch() { flush_block(); }
void begin_block() {
  flush_block(), shared.clear(), shared_bytes = 0;
  cache.arrivals += CACHE_SLOTS;  // which empties it
}
void add_shared(Region array) { shared.push_back(array), shared_bytes += array.bytes; }
void order_block() { flush_block(), launch.counts->barriers++; }
void order_warp(unsigned) {}
}  // namespace shim
