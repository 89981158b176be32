"""Every random draw is a hash of where it is made, so no schedule can change it. Twin of keyed.cuh."""

from numba import int64, uint32, uint64

from gpuboruta.forest.cpu.lanes import Pointer, bit_length, inlined, jit

BAG, ROOT, DONORS, LEFT, RIGHT, COLUMNS, TURN, SHADOWS = range(-8, 0)  # apart from any row's or tree's number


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
def _scramble(half: int, key: int) -> int:
    h = uint32(uint32(half + key) * uint32(0x7FEB352D))
    return uint32(uint32(uint32(h ^ (h >> uint32(15))) * uint32(0x846CA68B)) >> uint32(16))


@inlined
def _feistel(key: int, index: int, low_bits: int, n_high: int) -> int:
    """Eight rounds over a rectangle that barely holds the n items. Four leave sorted rows correlated."""
    mask = uint32((1 << low_bits) - 1)
    high, low = uint32(uint32(index) >> uint32(low_bits)), uint32(index & mask)
    for shift in range(0, 32, 8):
        high = uint32(
            high + uint32(uint32(_scramble(low, uint32(key >> shift)) * uint32(n_high)) >> uint32(16))
        )
        high = min(high, uint32(high - uint32(n_high)))
        low = uint32(low ^ (_scramble(high, uint32(key >> (shift + 4))) & mask))
    return uint32(uint32(high << uint32(low_bits)) | low)


@jit
def permutation(key: int, n: int, first: int, count: int, out: Pointer) -> None:
    """Elements first, first + 1, ... of the permutation of [0, n) that the key names."""
    low_bits = bit_length(n) // 2
    n_high = ((n - 1) >> low_bits) + 1
    for k in range(count):  # no branch, so it vectorises
        out[k] = _feistel(key, first + k, low_bits, n_high)
    turn = below(mix(key, TURN), n)
    for k in range(count):
        index = int64(out[k])
        while index >= n:
            index = int64(_feistel(key, index, low_bits, n_high))
        out[k] = index + turn - n * (index + turn >= n)
