"""Boruta on shapes and containers that nothing was tuned to, its other steps, and how its cost grows."""

import io
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse
from matplotlib.figure import Figure

from benchmarks.datasets import generated
from benchmarks.timing import compare, installed
from gpuboruta import Boruta
from gpuboruta.device import probe_gpu
from gpuboruta.forest.dataset import prepare
from gpuboruta.table import as_table, read_target


def one_round(X, y, weights=None, trees: int = 100, **parameters) -> str:
    selector = Boruta(trees, max_iter=1, random_state=0, **parameters).fit(X, y, weights)
    return f"{selector.history_.hits[:20].sum()} of 20 relevant columns hit, on {selector.engine_}"


def shapes(rows: int) -> Iterator[tuple[str, partial]]:
    rng, (X, y) = np.random.default_rng(0), generated(rows, 50)
    yield "plain", partial(one_round, X, y)
    yield "weighted", partial(one_round, X, y, rng.lognormal(size=rows))
    yield "regression", partial(one_round, *generated(rows, 50, classes=0))
    for classes in (5, 100):
        yield f"{classes} classes", partial(one_round, *generated(rows, 50, classes), task="classification")
    yield "80% missing", partial(one_round, np.where(rng.random(X.shape) < 0.8, np.nan, X), y)
    yield "95% zeros", partial(one_round, scipy.sparse.csr_array(X * (rng.random(X.shape) < 0.05)), y)
    yield "text", partial(one_round, pd.DataFrame(np.char.add("v", (X * 2 + 30).astype(int).astype(str))), y)
    yield "tall, rows x 2.5", partial(one_round, *generated(rows * 5 // 2, 20))
    yield "wide, 100 rows", partial(one_round, *generated(100, rows // 2))
    yield "tiny, 30 x 20", partial(one_round, *generated(30, 20))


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


def time_start(folder: Path) -> None:
    caches = {"NUMBA_CACHE_DIR": str(folder), "CUPY_CACHE_DIR": str(folder)}  # empty, so "cold" compiles
    commands = {"import": ["-c", "import gpuboruta"], "demo": ["-m", "gpuboruta", "demo"]}
    run = partial(subprocess.check_call, env=os.environ | caches, stdout=subprocess.DEVNULL)
    compare("Start", {name: partial(run, [sys.executable, *words]) for name, words in commands.items()})


def main(quick: bool) -> None:
    rows = (2000 if quick else 10_000) * (10 if probe_gpu().works else 1)
    compare(f"One round of 100 trees, {rows:,} x 50", dict(shapes(rows)), 1)
    sizes = [(rows, 50), (10 * rows, 50), (rows, 500)]
    growth = {f"{n:,} x {p}": partial(one_round, *generated(n, p), trees=50) for n, p in sizes}
    compare("Ten times the rows, and the columns", growth, 1)
    with tempfile.TemporaryDirectory() as folder:
        time_steps(*((20_000, 50) if quick else (200_000, 100)), Path(folder))
        time_steps(500, 2000 if quick else 20_000, Path(folder))
        time_start(Path(folder))
