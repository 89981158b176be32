"""Every random draw is a hash of where it is made, so no schedule can change it. Twin of keyed.cuh."""

from numba import int64, uint64

from gpuboruta.forest.cpu.compiling import inlined, jit
from gpuboruta.forest.cpu.extensions import (
    LANES,
    Lanes,
    Pointer,
    any_lane,
    bit_length,
    lane_numbers,
    load,
    shifted,
    splat,
    store,
    where,
)

BAG, ROOT, DONORS, LEFT, RIGHT, COLUMNS, TURN, SHADOWS = range(-8, 0)  # apart from any row's or tree's number
_PERMUTED_AT_ONCE = 2048  # they stay in the nearest cache


@inlined
def mix(key: int, value: int) -> int:
    """SplitMix64's finaliser. Keys are held as int64."""
    h = uint64(key) + uint64(value + 1) * uint64(0x9E3779B97F4A7C15)
    h = (h ^ (h >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    h = (h ^ (h >> uint64(27))) * uint64(0x94D049BB133111EB)
    return int64(h ^ (h >> uint64(31)))


@inlined
def below(key: int, limit: int) -> int:
    """A number in [0, limit), from the key's low half."""
    return ((key & 0xFFFFFFFF) * limit) >> 32


@inlined
def _scramble(half: Lanes, key: int) -> Lanes:
    h = (half + splat(key)) * splat(0x7FEB352D)
    return (h ^ h >> splat(15)) * splat(0x846CA68B) >> splat(16)


@inlined
def _wrapped(index: Lanes, n: int) -> Lanes:
    return where(index < splat(n), index, index - splat(n))


@inlined
def _feistel(key: int, indices: Pointer, count: int, n: int) -> None:
    """Eight rounds over a rectangle that barely holds the n items. Four leave sorted rows correlated."""
    low_bits = bit_length(n) // 2
    n_high, mask = ((n - 1) >> low_bits) + 1, splat((1 << low_bits) - 1)
    for shift in range(0, 32, 8):  # outermost, so that the multiplications of many indices overlap
        for at in range(0, count, LANES):
            index = load(shifted(indices, at))
            high, low = index >> splat(low_bits), index & mask
            high = _wrapped(high + (_scramble(low, key >> shift) * splat(n_high) >> splat(16)), n_high)
            store(
                shifted(indices, at),
                high << splat(low_bits) | low ^ _scramble(high, key >> (shift + 4)) & mask,
            )


@jit
def permutation(key: int, n: int, first: int, count: int, out: Pointer) -> None:
    """Elements first, first + 1, ... of the permutation of [0, n) that the key names.

    `out` needs room for 2 * LANES more.
    """
    for at in range(0, count, LANES):
        store(
            shifted(out, at),
            where(lane_numbers() < splat(count - at), splat(first + at) + lane_numbers(), splat(0)),
        )
    for at in range(0, count, _PERMUTED_AT_ONCE):
        _feistel(key, shifted(out, at), min(_PERMUTED_AT_ONCE, count - at), n)
    turn, again = splat(below(mix(key, TURN), n)), shifted(out, count + LANES)
    for at in range(0, count, LANES):
        index = load(shifted(out, at))
        while any_lane(splat(n) <= index):
            store(again, index)
            _feistel(key, again, LANES, n)
            index = where(index < splat(n), index, load(again))
        store(shifted(out, at), _wrapped(index + turn, n))
