"""mRMR beside mrmrs and mrmr-selection, filter scores beside scikit-learn, and how mRMR grows."""

import time
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn import feature_selection

from benchmarks.datasets import generated
from benchmarks.timing import compare, installed
from gpuboruta import MRMR, filter_scores, mrmr_classif
from gpuboruta.device import probe_gpu


def main(quick: bool) -> None:
    repeats = 2 if quick else 3
    for rows, columns in [(1000, 5000)] if quick else [(1000, 5000), (1000, 50_000), (200_000, 200)]:
        X, y = generated(rows, columns)
        _beside_peers("20 relevant columns", X.astype(np.float64), y, repeats)
    X, y = generated(1000, 5000 if quick else 20_000)
    _beside_peers("all columns equally relevant, the worst case", X + 0.5 * y[:, None], y, repeats)
    if installed("mrmr"):
        _beside_mrmr_selection(*generated(1000, 500), repeats)
    _filters(*generated(2000, 50 if quick else 200, classes=0), repeats)
    _growth(1000, 2000 if quick else 20_000)


def _engines() -> list[str]:
    return ["cuda", "cpu"] if probe_gpu().works else ["cpu"]


def _beside_peers(title: str, X: np.ndarray, y: np.ndarray, repeats: int, k: int = 50) -> None:
    """Each contender shows its last picks, which depend on all the earlier ones."""
    frame = pd.DataFrame(X).add_prefix("x")

    def ours(table, engine):
        return MRMR(k, engine=engine).fit(table, y).selected_[-5:]

    contenders = {}
    if probe_gpu().works:
        import cupy

        contenders["cuda, device array"] = partial(ours, cupy.asarray(X), "cuda")
    contenders |= {f"{engine}, NumPy": partial(ours, X, engine) for engine in _engines()}
    contenders["cpu, pandas"] = partial(ours, frame, "cpu")
    contenders["cpu, mrmr_classif"] = lambda: mrmr_classif(frame, y, k, show_progress=False, engine="cpu")[
        -5:
    ]
    if installed("mrmrs"):
        import mrmrs
        import polars as pl

        table, target = pl.DataFrame({name: frame[name].to_numpy() for name in frame}), pl.Series(y)
        contenders["cpu, Polars"] = partial(ours, table, "cpu")
        contenders["mrmrs"] = lambda: [one.name for one in mrmrs.mrmr(table, target, k, "classification")][
            -5:
        ]
    compare(f"mRMR, {X.shape[0]:,} x {X.shape[1]:,}, k={k}, {title}", contenders, repeats)


def _beside_mrmr_selection(X: np.ndarray, y: np.ndarray, repeats: int) -> None:
    with warnings.catch_warnings():  # importing it silences all warnings
        import mrmr

    frame = pd.DataFrame(X, dtype=float).add_prefix("x")
    contenders = {
        "mrmr_classif": lambda: mrmr_classif(frame, y, 20, show_progress=False)[-5:],
        "mrmr-selection": lambda: mrmr.mrmr_classif(frame, y, 20, show_progress=False)[-5:],
    }
    compare(f"mRMR, {X.shape[0]:,} x {X.shape[1]:,}, k=20", contenders, repeats)


def _filters(X: np.ndarray, y: np.ndarray, repeats: int) -> None:
    X, classes = X.astype(np.float64), y > np.median(y)
    peers = [
        ("f", classes, lambda: feature_selection.f_classif(X, classes)[0]),
        ("mutual_info", classes, lambda: feature_selection.mutual_info_classif(X, classes, n_jobs=-1)),
        ("mutual_info", y, lambda: feature_selection.mutual_info_regression(X, y, n_jobs=-1)),
    ]
    for method, target, peer in peers:
        runs = {engine: partial(filter_scores, X, target, method, engine=engine) for engine in _engines()}
        runs["scikit-learn"] = peer
        compare(
            f"{method} against {'numbers' if target is y else 'classes'}, {X.shape[0]:,} x {X.shape[1]:,}",
            {name: lambda run=run: np.asarray(run())[:4].round(4) for name, run in runs.items()},
            repeats,
        )


def _growth(rows: int, columns: int) -> None:
    print("\nmRMR, k=50, float32: ten times the rows or the columns (host memory beyond the table)")
    base = {}
    for shape in [(rows, columns), (10 * rows, columns), (rows, 10 * columns)]:
        X, y = generated(*shape)
        for engine in _engines():
            fit = partial(MRMR(50, engine=engine).fit, X, y)
            tracemalloc.start()
            fit()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            seconds = min(_seconds(fit) for _ in range(3))
            first_seconds, first_peak = base.setdefault(engine, (seconds, peak))
            print(
                f"  {engine:<5}{shape[0]:>7,} x {shape[1]:<8,} "
                f"{seconds:8.3f} s (x{seconds / first_seconds:.1f})"
                f"  {peak / 1e6:6.0f} MB (x{peak / first_peak:.1f}), {peak / X.nbytes:.2f} of the table"
            )


def _seconds(run) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start
