"""Every method on shapes that nothing was tuned to, and the steps before and after a fit."""

import io
import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse
from matplotlib.figure import Figure

from benchmarks.datasets import N_RELEVANT, generated
from benchmarks.timing import compare, engines, installed
from gpuboruta import MRMR, Boruta, MultipleImputer, SubsetSearch
from gpuboruta.dataset.dataset import prepare
from gpuboruta.table import as_table, read_target


def one_round(X, y, weights, engine: str) -> str:
    selector = Boruta(100, max_iter=1, engine=engine, random_state=0).fit(X, y, weights)
    return f"{selector.history_.hits[:N_RELEVANT].sum()} of {N_RELEVANT} relevant columns hit"


def mrmr(X, y, weights, engine: str) -> str:
    return (
        f"{MRMR(10, engine=engine).fit(X, y, weights).support_[:N_RELEVANT].sum()} of 10 picks are relevant"
    )


def search(X, y, weights, engine: str) -> str:
    selector = SubsetSearch(min_size=2, max_size=2, engine=engine, random_state=0).fit(
        X, y, sample_weight=weights
    )
    return f"{selector.support_[:N_RELEVANT].sum()} of 2 picks are relevant"


def impute(X, y, weights, engine: str) -> str:
    imputer = MultipleImputer(1, engine=engine, random_state=0)
    imputer.fit_transform(X)
    return f"{imputer.n_iter_} EM iterations"


def shapes(rows: int) -> Iterator[tuple]:
    """Each one's name, table, target and weights."""
    rng, (X, y) = np.random.default_rng(0), generated(rows, 50)
    yield "plain", X, y, None
    yield "weighted", X, y, rng.lognormal(size=rows)
    yield "regression", *generated(rows, 50, classes=0), None
    for classes in (5, 100):
        yield f"{classes} classes", X, generated(rows, 50, classes)[1].astype(str), None
    for share in (0.05, 0.8):
        yield f"{share:.0%} missing", np.where(rng.random(X.shape) < share, np.nan, X), y, None
    yield "95% zeros", scipy.sparse.csr_array(X * (rng.random(X.shape) < 0.05)), y, None
    yield "text", pd.DataFrame(np.char.add("v", (X * 2 + 30).astype(int).astype(str))), y, None
    yield "tall, rows x 2.5", *generated(rows * 5 // 2, 20), None
    yield "wide, 100 rows", *generated(100, rows // 2), None
    yield "tiny, 30 x 20", *generated(30, 20), None


def encode_and_bin(X, y) -> tuple:
    table = as_table(X)
    return prepare(
        table, read_target(y, table), merge_duplicates="auto", threads=os.cpu_count() or 1
    ).bins.shape


def drawn(plot) -> str:
    figure = Figure()
    plot(figure.subplots())
    figure.savefig(picture := io.BytesIO(), format="png")
    return f"{picture.tell():,} bytes"


def time_steps(rows: int, columns: int, folder: Path) -> None:
    X, y = generated(rows, columns)
    frame = pd.DataFrame(X).add_prefix("x")
    containers = {
        "NumPy": X,
        "pandas": frame,
        "PyArrow": pa.table(frame),
        "sparse": scipy.sparse.csr_array(X),
    }
    if installed("polars"):
        import polars

        containers["Polars"] = polars.from_pandas(frame)
    size = f"{rows:,} x {columns:,}"
    compare(
        f"Reading and binning {size}",
        {name: partial(encode_and_bin, each, y) for name, each in containers.items()},
        1,
    )
    selector = Boruta(20, max_iter=3, keep_tentative=True, max_depth=4).fit(frame, y)
    steps = {
        "transform": lambda: selector.transform(frame).shape,
        "summary": lambda: selector.summary().shape,
        "plot": lambda: drawn(selector.plot),
        "plot_history": lambda: drawn(selector.plot_history),
        "report": lambda: selector.report(folder / "report.html", frame, y),
    }
    compare(f"After a fit on {size}", steps, 1)


def main(quick: bool) -> None:
    for engine in engines():
        rows = (2000 if quick else 10_000) * (10 if engine == "cuda" else 1)
        cases = {name: case for name, *case in shapes(rows)}
        methods = {
            "One round of 100 trees": (one_round, cases),
            "mRMR, k=10": (mrmr, cases),
            "Forward search to 2": (search, cases),
            "One imputation": (impute, [name for name in cases if "missing" in name]),
        }
        for title, (method, names) in methods.items():
            contenders = {name: partial(method, *cases[name], engine) for name in names}
            compare(f"{title}, {rows:,} x 50, {engine}", contenders, 1 if quick else 3)
    with tempfile.TemporaryDirectory() as folder:
        time_steps(*((20_000, 50) if quick else (200_000, 100)), Path(folder))
        time_steps(500, 2000 if quick else 20_000, Path(folder))
