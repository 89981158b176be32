"""Each method on one CSV file: through the API, its drop-in, and the command line. Then start-up."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from benchmarks.datasets import generated
from benchmarks.timing import compare, engines
from gpuboruta import MRMR, Boruta, BorutaPy, MultipleImputer, SubsetSearch, mrmr_classif
from gpuboruta.impute import blank_cells

ROUNDS = 15


def command(*words, environment: dict | None = None) -> str:
    """In a new process, so its time includes the imports."""
    run = [sys.executable, *map(str, words)]
    return subprocess.run(
        run, env=os.environ | (environment or {}), capture_output=True, check=True, text=True
    ).stdout


def time_methods(rows: int, columns: int, folder: Path, engine: str) -> None:
    X, y = generated(rows, columns)
    frame, file, gappy = pd.DataFrame(X).add_prefix("x"), folder / "table.csv", folder / "gappy.csv"
    frame.assign(y=y).to_csv(file, index=False)
    blank_cells(frame, 0.05, random_state=0).to_csv(gappy, index=False)
    shared, options = {"engine": engine, "random_state": 1}, ["--engine", engine, "--seed", 1]

    def from_file(select):
        def run() -> str:
            table = pd.read_csv(file)
            return _few(select(table.drop(columns="y"), table["y"]))

        return run

    def selecting(*words):
        words = ("-m", "gpuboruta", "select", file, "--target", "y", "--json", *options, *words)
        return lambda: _few(json.loads(command(*words))["selected"])

    def borutapy(X, y):
        selector = BorutaPy(RandomForestClassifier(n_jobs=-1), 500, max_iter=ROUNDS + 1, **shared)
        return X.columns[selector.fit(X, y).support_]

    def imputed() -> str:
        table = pd.read_csv(gappy)
        MultipleImputer(1, **shared).fit_transform(table).to_csv(folder / "filled.csv", index=False)
        return "written"

    impute = ("-m", "gpuboruta", "impute", gappy, "-m", 1, "--output", folder / "filled", *options)
    methods = {
        f"Boruta, {ROUNDS} rounds": {
            "API": from_file(lambda X, y: Boruta(max_iter=ROUNDS, **shared).fit(X, y).selected_),
            "drop-in": from_file(borutapy),
            "command": selecting("--max-iter", ROUNDS),
        },
        "mRMR, k=10": {
            "API": from_file(lambda X, y: MRMR(10, **shared).fit(X, y).selected_),
            "drop-in": from_file(lambda X, y: mrmr_classif(X, y, 10, show_progress=False, engine=engine)),
            "command": selecting("--method", "mrmr", "-k", 10),
        },
        "Forward search to 3": {
            "API": from_file(lambda X, y: SubsetSearch(max_size=3, **shared).fit(X, y).selected_),
            "command": selecting("--method", "forward", "-k", 3),
        },
        "One imputation": {"API": imputed, "command": lambda: command(*impute).splitlines()[-1:]},
    }
    for title, contenders in methods.items():
        compare(f"{title}, {rows:,} x {columns:,}, {engine}", contenders, 1)


def _few(names) -> str:
    return f"{len(names)} selected: {' '.join(sorted(names))}"


def time_start(folder: Path, engine: str) -> None:
    caches = {"NUMBA_CACHE_DIR": str(folder), "CUPY_CACHE_DIR": str(folder)}  # empty, so "cold" compiles
    run = partial(command, environment=caches)
    contenders = {
        "import": lambda: run("-c", "import gpuboruta"),
        "demo": lambda: run("-m", "gpuboruta", "demo", "--engine", engine).splitlines()[2],
    }
    compare(f"Start, {engine}", contenders, 7)


def main(quick: bool) -> None:
    for engine in engines():
        with tempfile.TemporaryDirectory() as folder:
            for shape in [(500, 30)] if quick else [(500, 30), (10_000, 50)]:
                time_methods(*shape, Path(folder), engine)
            time_start(Path(folder), engine)
