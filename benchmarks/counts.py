"""A GPU round's sectors, atomics and idle lanes, counted on the host shim. These are counts, not times.

The kernels' own source grows and scores a few trees, and the counts are scaled to 500. Needs Linux, g++ and
a clone with its tests, but no GPU. docs/kernels.md defines each count.
"""

from collections import Counter
from itertools import islice

import numpy as np

from benchmarks.rounds import all_tables, native_rounds
from gpuboruta.forest.base import tag_sources
from gpuboruta.forest.cuda.forest import CudaForest

TREES = 500
COUNTED_ROWS = 100_000  # over all counted trees, of which there is at least one, and at most 20
WARPS = 32  # taken to share a multiprocessor's cache
CARDS = {  # architecture, threads per multiprocessor, and a warp's bytes of cache and shared memory
    "H100": (90, 2048, 256 * 1024 // WARPS),
    "T4": (75, 1024, 96 * 1024 // WARPS),
}


def count_round(card: str, X, y, weights=None) -> dict[str, Counter]:
    """By kernel, and in all."""
    from tests.forest.host_runtime import CountingRuntime

    twin, runtime = native_rounds(X, y, "cpu", weights=weights)[0].forest, CountingRuntime(*CARDS[card])
    n_trees, columns = min(20, max(1, COUNTED_ROWS // len(y))), np.arange(X.shape[1])
    sources = tag_sources(np.tile(columns, 2), np.repeat([False, True], len(columns)))
    work = sources[None], np.ones(1, np.uint64), range(n_trees)
    moments = CudaForest(twin.data, twin.settings, runtime).moments(*work)
    np.testing.assert_array_equal(moments, twin.moments(*work))
    kernels = {
        kernel: Counter({name: getattr(counts, name) * TREES / n_trees for name, _ in counts._fields_})
        for kernel, counts in runtime.counts.items()
    }
    return kernels | {"all": sum(kernels.values(), Counter())}


def show(title: str, kernels: dict[str, Counter]) -> None:
    names = ("requested", "missed", "global_atomics", "shared_atomics", "barriers")
    print(f"\n{title}: counts for {TREES} trees, in millions")
    print(" " * 14, *(f"{name.replace('_', ' '):>15}" for name in (*names, "idle lanes")))
    for kernel, counts in kernels.items():
        idle = 1 - counts["busy_lanes"] / (32 * counts["instructions"])
        print(
            f"{kernel:<14}", *(f"{counts[name] / 1e6:15,.1f}" for name in names), f"{idle:15.0%}", flush=True
        )


def main(quick: bool) -> None:
    cases = all_tables(large=not quick)
    for name, *table in islice(cases, 1) if quick else cases:
        for card in CARDS:
            show(f"{name}, as on one {card}", count_round(card, *table))
