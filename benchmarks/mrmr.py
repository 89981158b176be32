"""mRMR beside mrmrs and mrmr-selection, and filter scores beside scikit-learn."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn import feature_selection

from benchmarks.datasets import generated
from benchmarks.timing import compare, engines, installed
from gpuboruta import MRMR, filter_scores, mrmr_classif


def main(quick: bool) -> None:
    repeats = 2 if quick else 5
    for rows, columns in (
        [(1000, 5000)] if quick else [(200, 30), (1000, 200), (1000, 5000), (1000, 50_000), (200_000, 200)]
    ):
        X, y = generated(rows, columns)
        _beside_peers("20 relevant columns", X.astype(np.float64), y, repeats)
    for rows, columns in [(1000, 5000)] if quick else [(1000, 20_000), (20_000, 1000)]:
        X, y = generated(rows, columns)
        _beside_peers("all columns equally relevant", X + 0.5 * y[:, None], y, repeats)
    for rows, columns in [(1000, 200)] if quick else [(1000, 200), (1000, 5000), (50_000, 100)]:
        _with_gaps(*generated(rows, columns), repeats)
    if installed("mrmr"):
        _beside_mrmr_selection(*generated(1000, 500), repeats)
    _filters(*generated(2000, 50 if quick else 200, classes=0), repeats)


def _beside_peers(title: str, X: np.ndarray, y: np.ndarray, repeats: int, k: int = 50) -> None:
    """Each contender shows its last picks, which depend on all the earlier ones."""
    frame, k = pd.DataFrame(X).add_prefix("x"), min(k, X.shape[1] // 2)

    def ours(table, engine):
        return MRMR(k, engine=engine).fit(table, y).selected_[-5:]

    def drop_in(engine):
        return mrmr_classif(frame, y, k, show_progress=False, engine=engine)[-5:]

    contenders, tables = {}, {"pandas": frame, "NumPy by row": X}
    if "cuda" in engines():
        import cupy

        contenders["cuda, device array"] = partial(ours, cupy.asarray(X), "cuda")
    if has_peer := installed("mrmrs"):
        import mrmrs
        import polars as pl

        table = tables["Polars"] = pl.DataFrame({name: frame[name].to_numpy() for name in frame})
    for engine in engines():
        contenders |= {f"{engine}, {name}": partial(ours, each, engine) for name, each in tables.items()}
        contenders[f"{engine}, mrmr_classif"] = partial(drop_in, engine)
    if has_peer:
        peer = partial(mrmrs.mrmr, table, pl.Series(y), k, "classification")
        contenders["mrmrs"] = lambda: [one.name for one in peer()][-5:]
    compare(f"mRMR, {X.shape[0]:,} x {X.shape[1]:,}, k={k}, {title}", contenders, repeats)


def _with_gaps(X: np.ndarray, y: np.ndarray, repeats: int, k: int = 50) -> None:
    plain = np.asfortranarray(X, np.float64)
    gappy = np.asfortranarray(np.where(np.random.default_rng(1).random(X.shape) < 0.05, np.nan, plain))
    for engine in engines():
        selector = MRMR(k, engine=engine)
        contenders = {
            name: lambda table=table, selector=selector: selector.fit(table, y).selected_[-5:]
            for name, table in (("no gaps", plain), ("5% gaps", gappy))
        }
        compare(f"mRMR on {engine}, {X.shape[0]:,} x {X.shape[1]:,}, k={k}", contenders, repeats)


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
        runs = {engine: partial(filter_scores, X, target, method, engine=engine) for engine in engines()}
        runs["scikit-learn"] = peer
        compare(
            f"{method} against {'numbers' if target is y else 'classes'}, {X.shape[0]:,} x {X.shape[1]:,}",
            {name: lambda run=run: np.asarray(run())[:4].round(4) for name, run in runs.items()},
            repeats,
        )
