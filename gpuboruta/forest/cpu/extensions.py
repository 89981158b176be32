"""All that rests on LLVM or on Numba's internals: raw pointers, eight-lane vectors, and the cache.

The split search tries eight cuts side by side, which the compiler does not find by itself.
Pointers spare inner loops the reference counts and negative-index checks of arrays.
"""

import operator
from contextlib import suppress
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core.caching import FunctionCache
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
Pointer: TypeAlias = Any
Lanes: TypeAlias = Any

_ELEMENTS = {
    "ints": ir.IntType(32),
    "longs": ir.IntType(64),
    "floats": ir.FloatType(),
    "doubles": ir.DoubleType(),
    "flags": ir.IntType(1),
}


class _OptionalCache(FunctionCache):
    """Numba's own raises on a full disk or a damaged file, where compiling again would do."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()  # so that the next save replaces them
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):  # a save also reads the index
            super().save_overload(*arguments)


def cache_if_possible(compiled: Any) -> Any:
    """As njit's `cache=True`, but no trouble with the disk stops a run."""
    with suppress(RuntimeError, OSError):  # no folder can be written
        compiled._cache = _OptionalCache(compiled.py_func)
    return compiled


class Vector(types.Type):
    def __init__(self, element: str) -> None:
        self.element = element
        super().__init__(f"Vector({element})")

    @property
    def llvm(self) -> ir.VectorType:
        return ir.VectorType(_ELEMENTS[self.element], LANES)


INTS, LONGS, FLOATS, DOUBLES, FLAGS = map(Vector, _ELEMENTS)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _define(function: Any, for_ints: str | None, for_floats: str | None = None) -> None:
    """Give vectors an operator, from the builder's method or comparison for each element type."""
    compares = function in (operator.lt, operator.le, operator.eq)

    @type_callable(function)
    def typing(context: Any) -> Any:
        return lambda a, b: (FLAGS if compares else a) if isinstance(a, Vector) and a == b else None

    @lower_builtin(function, Vector, Vector)
    def lowering(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_float = signature.args[0] in (FLOATS, DOUBLES)
        if compares:
            return (builder.fcmp_ordered if is_float else builder.icmp_signed)(for_ints, *arguments)
        return getattr(builder, str(for_floats if is_float else for_ints))(*arguments)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.truediv, None, "fdiv")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")
_define(operator.lt, "<")
_define(operator.le, "<=")
_define(operator.eq, "==")


def _indices(values: Any) -> ir.Constant:
    return ir.Constant(INTS.llvm, list(values))


@intrinsic
def pointer(typing: Any, array: Any) -> Any:
    """To an array's first element. The array must outlive it."""
    return types.CPointer(array.dtype)(array), lambda c, b, s, a: c.make_array(array)(c, b, a[0]).data


@intrinsic
def shifted(typing: Any, address: Any, count: Any) -> Any:
    return address(address, types.int64), lambda c, b, s, a: b.gep(a[0], [a[1]])


@intrinsic
def bytes_at(typing: Any, address: Any) -> Any:
    """A pointer from an address held as an integer."""
    result = types.CPointer(types.uint8)
    return result(types.int64), lambda c, b, s, a: b.inttoptr(a[0], c.get_value_type(result))


@intrinsic
def as_words(typing: Any, address: Any) -> Any:
    """The same memory as 32-bit integers."""
    result = types.CPointer(types.int32)
    return result(address), lambda c, b, s, a: b.bitcast(a[0], c.get_value_type(result))


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """A float in every lane, or an integer's low 32 bits."""
    vector = {types.float32: FLOATS, types.float64: DOUBLES}.get(value, INTS)
    scalar = types.int32 if vector == INTS else value

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        empty = ir.Constant(vector.llvm, None)
        first = builder.insert_element(
            empty, context.cast(builder, arguments[0], value, scalar), ir.IntType(32)(0)
        )
        return builder.shuffle_vector(first, empty, _indices([0] * LANES))

    return vector(value), code


@intrinsic
def load(typing: Any, address: Any) -> Any:
    """Eight integers, of 32 or 64 bits as the pointer's are."""
    vector = LONGS if address.dtype.bitwidth == 64 else INTS
    return vector(address), lambda c, b, s, a: b.load(b.bitcast(a[0], vector.llvm.as_pointer()), align=4)


@intrinsic
def gather(typing: Any, addresses: Any, offset: Any) -> Any:
    """The byte at one offset from each of eight addresses."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        byte, vector = ir.IntType(8), ir.Constant(ir.VectorType(ir.IntType(8), LANES), None)
        for lane in map(ir.IntType(32), range(LANES)):
            first = builder.inttoptr(builder.load(builder.gep(arguments[0], [lane])), byte.as_pointer())
            vector = builder.insert_element(vector, builder.load(builder.gep(first, [arguments[1]])), lane)
        return builder.zext(vector, INTS.llvm)

    return INTS(addresses, types.int64), code


@intrinsic
def store(typing: Any, address: Any, vector: Any) -> Any:
    """Bit for bit."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[1], builder.bitcast(arguments[0], vector.llvm.as_pointer()), align=4)

    return types.void(address, vector), code


@intrinsic
def take_halves(typing: Any, address: Any) -> Any:
    """The low and the high halves of eight 64-bit integers, which are left zero."""
    result = types.UniTuple(INTS, 2)

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.VectorType(ir.IntType(32), 2 * LANES)
        place = builder.bitcast(arguments[0], wide.as_pointer())
        words = builder.load(place, align=8)
        builder.store(ir.Constant(wide, None), place, align=8)
        halves = [
            builder.shuffle_vector(words, words, _indices(range(half, 2 * LANES, 2))) for half in (0, 1)
        ]
        return context.make_tuple(builder, result, halves)

    return result(address), code


@intrinsic
def running_sums(typing: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, zeros, zero = arguments[0], ir.Constant(INTS.llvm, None), LANES
        # Within each half first: moves across the halves of a register are slow.
        for earlier in (
            [zero, 0, 1, 2, zero, 4, 5, 6],
            [zero, zero, 0, 1, zero, zero, 4, 5],
            [zero] * 4 + [3] * 4,
        ):
            sums = builder.add(sums, builder.shuffle_vector(sums, zeros, _indices(earlier)))
        return sums

    return INTS(INTS), code


@intrinsic
def splat_last(typing: Any, vector: Any) -> Any:
    return INTS(INTS), lambda c, b, s, a: b.shuffle_vector(a[0], a[0], _indices([LANES - 1] * LANES))


@intrinsic
def lane_numbers(typing: Any) -> Any:
    return INTS(), lambda c, b, s, a: _indices(range(LANES))


@intrinsic
def floats(typing: Any, vector: Any) -> Any:
    return FLOATS(vector), lambda c, b, s, a: (b.sitofp if vector == INTS else b.fptrunc)(a[0], FLOATS.llvm)


@intrinsic
def doubles(typing: Any, vector: Any) -> Any:
    """From integers that are not negative. AVX2 is quick at signed ints, and at unsigned longs."""
    return DOUBLES(vector), lambda c, b, s, a: (b.sitofp if vector == INTS else b.uitofp)(a[0], DOUBLES.llvm)


@intrinsic
def longs(typing: Any, vector: Any) -> Any:
    """From integers that are not negative."""
    return LONGS(INTS), lambda c, b, s, a: b.zext(a[0], LONGS.llvm)


@intrinsic
def lane_bits(typing: Any, vector: Any) -> Any:
    return INTS(FLOATS), lambda c, b, s, a: b.bitcast(a[0], INTS.llvm)


@intrinsic
def largest(typing: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(ir.IntType(32), [INTS.llvm])
        return builder.call(
            get_or_insert_function(builder.module, shape, "llvm.vector.reduce.smax.v8i32"), arguments
        )

    return types.int32(INTS), code


@intrinsic
def where(typing: Any, flags: Any, yes: Any, no: Any) -> Any:
    """Without a branch, for vectors and for scalars."""
    return yes(flags, yes, yes), lambda c, b, s, a: b.select(*a)


@intrinsic
def any_lane(typing: Any, flags: Any) -> Any:
    bits = ir.IntType(LANES)
    return types.boolean(FLAGS), lambda c, b, s, a: b.icmp_unsigned("!=", b.bitcast(a[0], bits), bits(0))


@intrinsic
def float_bits(typing: Any, value: Any) -> Any:
    return types.uint32(types.float32), lambda c, b, s, a: b.bitcast(a[0], ir.IntType(32))


@intrinsic
def bits_float(typing: Any, bits: Any) -> Any:
    """The float32 in the low half of an integer."""
    return types.float32(types.int64), lambda c, b, s, a: b.bitcast(
        b.trunc(a[0], ir.IntType(32)), ir.FloatType()
    )


@intrinsic
def bit_length(typing: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda c, b, s, a: b.sub(a[0].type(64), b.ctlz(a[0], ir.IntType(1)(0)))


@intrinsic
def lowest_bit(typing: Any, value: Any) -> Any:
    """Its place, in a value that is not zero."""
    return types.int64(types.int64), lambda c, b, s, a: b.cttz(a[0], ir.IntType(1)(1))


@intrinsic
def add_atomically(typing: Any, address: Any, amount: Any) -> Any:
    """To a 64-bit integer that other threads add to. Returns what it held."""
    return types.int64(address, types.int64), lambda c, b, s, a: b.atomic_rmw("add", *a, "monotonic")
