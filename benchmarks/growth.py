"""Ten times the rows, and ten times the columns: time, and memory beyond the caller's table."""

import tracemalloc
from functools import partial

from benchmarks.datasets import generated
from benchmarks.timing import engines, timed, watched
from gpuboruta import MRMR, Boruta, MultipleImputer, SubsetSearch
from gpuboruta.impute import blank_cells


def boruta_round(engine: str, X, y) -> None:
    Boruta(500 if engine == "cuda" else 100, max_iter=1, engine=engine, random_state=0).fit(X, y)


def mrmr(engine: str, X, y) -> None:
    MRMR(50, engine=engine).fit(X, y)


def search(engine: str, X, y) -> None:
    SubsetSearch(min_size=3, max_size=3, engine=engine, random_state=0).fit(X, y)


def impute(engine: str, X, y) -> None:
    MultipleImputer(1, engine=engine, random_state=0).fit_transform(X)


def cost(run) -> tuple[float, int]:
    """The best of three times, and the peak of the host's and the device's arrays together."""
    run()
    tracemalloc.start()
    on_device = watched(run)[2]
    on_host = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(timed(run)[0] for _ in range(3)), on_host + on_device


def main(quick: bool) -> None:
    for method, rows, columns in [
        (boruta_round, 20_000, 50),
        (mrmr, 1000, 20_000),
        (search, 10_000, 30),
        (impute, 20_000, 20),
    ]:
        rows //= 4 if quick else 1
        for engine in engines():
            print(f"\n{method.__name__}, {engine}")
            first = None
            for shape in [(rows, columns), (10 * rows, columns), (rows, 10 * columns)]:
                X, y = generated(*shape)
                X = blank_cells(X, 0.05, random_state=0) if method is impute else X
                seconds, peak = cost(partial(method, engine, X, y))
                first = first or (seconds, peak)
                print(
                    f"  {shape[0]:>8,} x {shape[1]:<8,}{seconds:8.3f} s (x{seconds / first[0]:.1f})"
                    f"{peak / 1e6:7.0f} MB (x{peak / first[1]:.1f})",
                    flush=True,
                )
