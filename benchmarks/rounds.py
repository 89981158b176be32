"""One round of 500 fully grown trees, on the columns and their shadows.

With GPUBORUTA_SKETCH set to the folder of the forest's feasibility sketch, that runs beside ours.
"""

import os
import sys
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

import numpy as np

from benchmarks import datasets
from benchmarks.timing import compare, engines
from gpuboruta.core.device import choose_device, thread_count
from gpuboruta.dataset.dataset import prepare
from gpuboruta.engines.base import Round
from gpuboruta.engines.native import NativeEngine
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import as_table, read_target

FIRST_VERDICT = 11  # the rounds before it may share a call
LARGE = {  # rows, columns and classes
    "100,000 x 200, classes": (100_000, 200, 2),
    "100,000 x 100, regression": (100_000, 100, 0),
    "1,000,000 x 100, classes": (1_000_000, 100, 2),
}


def sketch() -> ModuleType | None:
    if not os.environ.get("GPUBORUTA_SKETCH"):
        return None
    sys.path.append(os.environ["GPUBORUTA_SKETCH"])
    return import_module("driver")


def tables(large: bool) -> Iterator[tuple]:
    for name in ("ozone", "colon", "bank", "madelon") if datasets.available() else ():
        yield name, *datasets.load(name)
    yield "1,000 x 50, classes", *datasets.generated(1000, 50)
    for name, shape in LARGE.items() if large else ():
        yield name, *datasets.generated(*shape)


def other_targets(rows: int, columns: int) -> Iterator[tuple]:
    """Tables that take the kernels' other paths, each with its weights."""
    X, y = datasets.generated(rows, columns)
    yield f"{rows:,} x {columns}, weighted classes", X, y, np.random.default_rng(0).lognormal(size=rows)
    for classes in (4, 100):
        labels = datasets.generated(rows, columns, classes)[1].astype(str)
        yield f"{rows:,} x {columns}, {classes} classes", X, labels, None


def all_tables(large: bool) -> Iterator[tuple]:
    """Each one's name, table, target and weights."""
    yield from other_targets(*((100_000, 100) if large else (1000, 50)))
    for table in tables(large):
        yield *table, None


def native_rounds(X, y, engine: str, trees: int = 500, weights=None) -> tuple[NativeEngine, list[Round]]:
    table, xp = as_table(X), choose_device(engine).xp
    dataset = prepare(table, read_target(y, table), xp, weights=weights, threads=thread_count(-1))
    native, columns = NativeEngine(dataset, ForestSettings(trees)), np.arange(table.n_columns)
    count = native.rounds_per_call(2 * len(columns), FIRST_VERDICT)
    return native, [Round(index, index + 1, columns, columns) for index in range(count)]


def time_rounds(name: str, X, y, weights, engine: str, repeats: int) -> None:
    trees = max(2 * thread_count(-1), 5_000_000 // len(y)) if engine == "cpu" and len(y) >= 100_000 else 500
    native, rounds = native_rounds(X, y, engine, trees, weights)
    columns, keys = rounds[0].columns, np.arange(len(rounds), dtype=np.uint32)

    def best(importances: np.ndarray) -> str:
        mean = importances.mean(axis=0)
        return f"column {mean.argmax()} leads, with {mean.max():.1f}"

    contenders = {engine: lambda: best(native.importances(rounds))}
    if weights is None and native.forest.data.n_classes <= 2 and (driver := sketch()):
        target = read_target(y, as_table(X))
        build = driver.Gpu if engine == "cuda" else driver.Cpu
        forest = build(as_table(X).numbers().T, target.values, target.task == "regression", trees)
        contenders["sketch"] = lambda: best(forest.importances(columns, columns, keys))
    seconds = compare(f"{name}: {len(rounds)} round(s) of {trees} trees", contenders, repeats)
    print("  ms a round:", {who: round(1000 * total / len(rounds), 3) for who, total in seconds.items()})


def main(quick: bool) -> None:
    for name, X, y, weights in all_tables(large=not quick):
        for engine in engines():
            time_rounds(name, X, y, weights, engine, 1 if quick or len(y) > 100_000 else 3)
