// Runs a grid one block at a time, with a fibre per thread. A fibre runs until it has to wait for others.
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "shim.h"

extern "C" const char __ehdr_start[];  // from the linker: where this library begins

namespace shim {
namespace {
constexpr size_t STACK_BYTES = (1 << 16) + 320;  // no power of two, or all stacks would share cache sets
constexpr size_t MOST_FIELD_BYTES = 4096, MOST_SHARED_BYTES = 48 * 1024, MOST_SHARED_ARRAYS = 16;
constexpr int POISON = 0xAB;

// Fibres outlive launches, since making one takes system calls.
struct Fibre { void* state[5]; bool exists; };
struct Meeting { unsigned n_waiting, waiting[MOST_THREADS]; };
struct WarpMeeting : Meeting {
  Collective collective;
  unsigned turn;  // alternates, so that a lane can go on to the next meeting while others read this one's
  uint64_t values[2][WARP], result[2];
};

struct {
  alignas(16) char fields[MOST_FIELD_BYTES], stacks[MOST_THREADS][STACK_BYTES];
} private_memory;
Region shared[MOST_SHARED_ARRAYS];
size_t static_bytes;

Launch launch;
void (*kernel)(const void*);
Fault fault;
Index block;
Fibre host, fibres[MOST_THREADS];
Meeting block_meeting;
WarpMeeting warp_meetings[MOST_THREADS / WARP];
unsigned thread, n_unfinished, n_ready, ready[MOST_THREADS];

void run_fibre();

[[noreturn, gnu::noinline]] void enter(Fibre& fibre) { __builtin_longjmp(fibre.state, 1); }

[[gnu::noinline]] void start_fibre() {
  static ucontext_t start;
  fibres[thread].exists = true;
  getcontext(&start);
  start.uc_stack.ss_sp = private_memory.stacks[thread], start.uc_stack.ss_size = STACK_BYTES;
  makecontext(&start, run_fibre, 0);
  setcontext(&start);
}

// The thread that was woken last runs first, so a warp gets as far ahead of the others as it can.
[[gnu::noinline]] void yield(Fibre& from) {
  if (__builtin_setjmp(from.state)) return;
  if (!n_ready) enter(host);
  thread = ready[--n_ready];
  if (!fibres[thread].exists) start_fibre();
  enter(fibres[thread]);
}

void run_fibre() {
  for (;;) {
    kernel(private_memory.fields);
    n_unfinished--;
    yield(fibres[thread]);
  }
}

// Whether this thread is the last to arrive. Any other returns only after the last has gone on.
bool arrive(Meeting& meeting, unsigned expected) {
  if (meeting.n_waiting + 1 < expected) {
    meeting.waiting[meeting.n_waiting++] = thread;
    yield(fibres[thread]);
    return false;
  }
  while (meeting.n_waiting) ready[n_ready++] = meeting.waiting[--meeting.n_waiting];
  return true;
}

uint64_t combine(Collective collective, const uint64_t* values) {
  uint64_t result = 0;
  for (unsigned lane = 0; lane < WARP; lane++) {
    if (collective == MAX) result = values[lane] > result ? values[lane] : result;
    else result += collective == BALLOT ? values[lane] << lane : values[lane];
  }
  return result;
}

void run_block() {
  begin_block();
  for (n_ready = 0; n_ready < launch.threads; n_ready++) ready[n_ready] = launch.threads - 1 - n_ready;
  n_unfinished = launch.threads;
  yield(host);
  if (n_unfinished && !fault.what) fault = {"threads wait at a barrier that others never reach"};
  for (Region& array : shared) free(array.begin), free(array.written), array = {};
  static_bytes = 0;
}

void abandon_fibres() {
  for (Fibre& fibre : fibres) fibre.exists = false;
  for (Meeting& meeting : warp_meetings) meeting.n_waiting = 0;
  block_meeting.n_waiting = 0;
}
}  // namespace

Index thread_index() { return {thread, 0}; }
Index block_index() { return block; }
Index block_size() { return {launch.threads, 1}; }
Index grid_size() { return launch.grid; }

bool is_private(const void* address) { return (uintptr_t)address - (uintptr_t)&private_memory < sizeof private_memory; }

void fail(Fault found) {
  const auto in_library = [](const void* code) { return code ? (const void*)((const char*)code - __ehdr_start) : code; };
  fault = {found.what, in_library(found.code), in_library(found.earlier_code)};
  enter(host);
}

void meet_block() {
  if (arrive(block_meeting, launch.threads)) order_block();
}

// CUDA promises no order of memory accesses across a shuffle, a vote or a reduction: only across __syncwarp.
uint64_t meet_warp(Collective collective, uint64_t value, unsigned from_lane) {
  WarpMeeting& meeting = warp_meetings[thread / WARP];
  if (meeting.n_waiting && meeting.collective != collective)
    fail({"lanes of a warp wait at different intrinsics", __builtin_return_address(0)});
  const unsigned turn = meeting.turn;
  meeting.collective = collective, meeting.values[turn][thread % WARP] = value;
  if (arrive(meeting, WARP)) {
    meeting.turn = 1 - turn;
    converge_warp(thread / WARP);
    if (collective == SYNC) order_warp(thread / WARP);
    else if (collective != SHUFFLE) meeting.result[turn] = combine(collective, meeting.values[turn]);
  }
  return collective == SHUFFLE ? meeting.values[turn][from_lane] : meeting.result[turn];
}

void* shared_array(unsigned number, size_t bytes) {
  if (number >= MOST_SHARED_ARRAYS) fail({"more shared arrays than the shim holds"});
  Region& array = shared[number];
  if (array.begin) return array.begin;
  if ((static_bytes += bytes) + launch.shared_bytes > MOST_SHARED_BYTES) fail({"more shared memory than a block may have"});
  if (number == DYNAMIC) bytes = launch.shared_bytes;
  array = {(char*)memset(malloc(bytes), POISON, bytes), bytes, (char*)calloc(bytes, 1)};
  add_shared(array);
  return array.begin;
}

Fault run(const Launch& asked, void (*function)(const void*), size_t field_bytes, unsigned most_threads) {
  if (asked.field_bytes != field_bytes || field_bytes > MOST_FIELD_BYTES)
    return {"the struct differs in size from the launcher's"};
  if (!asked.threads || asked.threads % WARP || asked.threads > most_threads)
    return {"a block must be whole warps, within the kernel's launch bound"};
  if (!asked.grid.x || asked.grid.x >= 1u << 31 || !asked.grid.y || asked.grid.y >= 1u << 16)
    return {"the grid is empty or too large"};
  launch = asked, kernel = function, fault = {};
  memcpy(private_memory.fields, launch.fields, field_bytes);
  begin_launch(launch);
  for (block.y = 0; block.y < launch.grid.y; block.y++)
    for (block.x = 0; block.x < launch.grid.x && !fault.what; block.x++) run_block();
  end_launch();
  if (fault.what) abandon_fibres();
  return fault;
}
}  // namespace shim
