// What g++'s sanitizers call before each load, store and undefined operation of an instrumented kernel.
// They stand in for the sanitizers' own libraries, which know nothing of barriers and must be preloaded.
#include "shim.h"

namespace shim {
#define CALLER __builtin_return_address(0)
void on_atomic(void* address, size_t bytes) { on_access(address, bytes, ATOMIC, CALLER); }

#define SIZED_HOOKS(bytes)                                                            \
  void __tsan_read##bytes(void* address) { on_access(address, bytes, LOAD, CALLER); } \
  void __tsan_write##bytes(void* address) { on_access(address, bytes, STORE, CALLER); }

extern "C" {
SIZED_HOOKS(1) SIZED_HOOKS(2) SIZED_HOOKS(4) SIZED_HOOKS(8) SIZED_HOOKS(16)
void __tsan_read_range(void* address, size_t bytes) { on_access(address, bytes, LOAD, CALLER); }
void __tsan_write_range(void* address, size_t bytes) { on_access(address, bytes, STORE, CALLER); }
void __tsan_init() {}
void __ubsan_handle_type_mismatch_v1(void*, void*) { fail({"misaligned access", CALLER}); }
void __ubsan_handle_out_of_bounds(void*, void*) { fail({"index out of bounds", CALLER}); }
void __ubsan_handle_float_cast_overflow(void*, void*) { fail({"float out of the integer's range", CALLER}); }
void __ubsan_handle_shift_out_of_bounds(void*, void*, void*) { fail({"shift by the integer's width or more", CALLER}); }
void __ubsan_handle_divrem_overflow(void*, void*, void*) { fail({"integer division by zero", CALLER}); }
}
}  // namespace shim
