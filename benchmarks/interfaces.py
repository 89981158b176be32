"""Each method and study design on one CSV file: through the API, a drop-in, the command and the page.

Every lap reads the file. The page's also uploads it, and writes the report and the reduced table.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from benchmarks.datasets import generated
from benchmarks.timing import compare, engines, installed
from gpuboruta import MRMR, Boruta, BorutaPy, MultipleImputer, SubsetSearch, mrmr_classif, stability
from gpuboruta.impute import blank_cells

ROUNDS = 8


def command(*words, environment: dict | None = None) -> str:
    """In a new process, so its time includes the imports."""
    run = [sys.executable, *map(str, words)]
    return subprocess.run(
        run, env=os.environ | (environment or {}), capture_output=True, check=True, text=True
    ).stdout


def study(rows: int, columns: int) -> pd.DataFrame:
    """Columns that start with x are judged: numbers, a nominal one of many levels, and dates."""
    rng, (X, score) = np.random.default_rng(1), generated(rows, columns, classes=0)
    days = pd.date_range("2020-01-01", periods=rows, freq="h").strftime("%Y-%m-%d %H:%M")
    death, leaving = rng.exponential(np.exp(-score / 4)), rng.exponential(2, rows)
    return (pd.DataFrame(X).add_prefix("x")).assign(
        xshop=[f"shop {code}" for code in (X[:, 0] * 10).astype(int)],
        xopened=rng.permutation(days),
        y=(score > np.median(score)).astype(int),
        years=np.minimum(death, leaving),
        died=(death <= leaving).astype(int),
        site=rng.integers(max(10, rows // 20), size=rows),
        day=days,
        weight=rng.lognormal(size=rows),
        age=rng.uniform(20, 80, rows).round(),
    )


def cases(engine: str, is_small: bool) -> Iterator[tuple[str, dict[str, Any], dict[str, Callable]]]:
    """A title, the options of the command and the page, and the same work as functions of X and the table."""
    shared, short = {"engine": engine, "random_state": 1}, {"max-iter": ROUNDS}
    boruta = partial(Boruta, max_iter=ROUNDS, **shared)

    def fit(selector, y: Any = "y", **vectors: str) -> dict[str, Callable]:
        def select(X, table) -> list:
            return selector.fit(X, table[y], **{name: table[vectors[name]] for name in vectors}).selected_

        return {"API": select}

    def repeated(X, table) -> list:
        stability(boruta(), X, table["y"], 4)
        return boruta().fit(X, table["y"]).selected_

    borutapy = BorutaPy(RandomForestClassifier(n_jobs=-1), 500, max_iter=ROUNDS + 1, **shared)
    yield "Boruta", short, fit(boruta()) | {"drop-in": fit(borutapy)["API"]}
    yield (
        "Survival",
        short | {"target": "years", "event": "died"},
        fit(boruta(task="survival"), ["years", "died"]),
    )
    yield "Covariates", short | {"adjust-for": "age"}, fit(boruta(), adjust_for="age")
    yield "Weights", short | {"weights": "weight"}, fit(boruta(), sample_weight="weight")
    yield "A panel", short | {"groups": "site", "time": "day"}, fit(boruta(time_ordered=True), groups="site")
    if is_small:  # it is fifteen runs
        yield "Stability", short | {"stability": 4}, {"API": repeated}
    drop_in = {
        "drop-in": lambda X, table: mrmr_classif(X, table["y"], 10, show_progress=False, engine=engine)
    }
    yield "mRMR", {"method": "mrmr", "k": 10}, fit(MRMR(10, **shared)) | drop_in
    yield (
        "mRMR with groups and weights",
        {"method": "mrmr", "k": 10, "groups": "site", "weights": "weight"},
        fit(MRMR(10, **shared), groups="site", sample_weight="weight"),
    )
    yield "Forward search to 3", {"method": "forward", "k": 3}, fit(SubsetSearch(max_size=3, **shared))


def by_function(select: Callable, file: Path) -> str:
    table = pd.read_csv(file)
    return f"{len(select(table.filter(regex='^x'), table))} selected"


def by_command(file: Path, choices: dict[str, list[str]], engine: str) -> str:
    words = [
        word for name, values in choices.items() for word in ("-k" if name == "k" else f"--{name}", *values)
    ]
    printed = command("-m", "gpuboruta", "select", file, "--json", "--engine", engine, *words)
    return f"{len(json.loads(printed)['selected'])} selected"


def by_page(client, file: Path, choices: dict[str, list[str]]) -> str:
    url = (
        "/files/" + client.put("/files", query_string={"name": file.name}, data=file.read_bytes()).json["key"]
    )
    client.post(f"{url}/columns", json={})
    job = client.post(f"{url}/run", json=choices).json
    while job["state"] in ("waiting", "running"):
        time.sleep(0.02)
        job = client.get(f"{url}/run").json
    return job["problem"] or job["stage"]


def time_selections(table: pd.DataFrame, folder: Path, engine: str, client) -> None:
    table.to_csv(file := folder / "table.csv", index=False)
    for title, options, functions in cases(engine, len(table) < 5000):
        choices = {name: [str(value)] for name, value in ({"target": "y", "seed": 1} | options).items()}
        choices["exclude"] = [name for name in table if name[0] != "x" and [name] not in choices.values()]
        contenders = {name: partial(by_function, select, file) for name, select in functions.items()}
        contenders["command"] = partial(by_command, file, choices, engine)
        if client:
            contenders["page"] = partial(by_page, client, file, choices)
        compare(f"{title}, {len(table):,} rows, {engine}", contenders, 1)


def time_imputation(table: pd.DataFrame, folder: Path, engine: str) -> None:
    blank_cells(table, 0.05, random_state=0).to_csv(file := folder / "gappy.csv", index=False)

    def imputed() -> str:
        filled = MultipleImputer(1, engine=engine, random_state=1).fit_transform(pd.read_csv(file))
        filled.to_csv(folder / "filled.csv", index=False)
        return "written"

    words = ("-m", "gpuboruta", "impute", file, "-m", 1, "--output", folder / "filled", "--engine", engine)
    contenders = {"API": imputed, "command": lambda: command(*words).splitlines()[-1:]}
    compare(f"One imputation, {len(table):,} rows, {engine}", contenders, 1)


@contextmanager
def page_client(folder: Path) -> Iterator[Any]:
    if not installed("flask"):
        yield None
        return
    from gpuboruta.cli.page.access import Access
    from gpuboruta.cli.page.app import create_app
    from gpuboruta.cli.page.uploads import Workspace

    with closing(Workspace(folder)) as workspace:
        yield create_app(workspace, 10**9, Access.of("127.0.0.1", "127.0.0.1", 8765)).test_client()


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
        with tempfile.TemporaryDirectory() as name, page_client(folder := Path(name)) as client:
            for shape in [(500, 30)] if quick else [(500, 30), (25_000, 30)]:
                table = study(*shape)
                time_selections(table, folder, engine, client if engine == engines()[0] else None)
                time_imputation(table.drop(columns=["xopened", "day"]), folder, engine)
            time_start(folder, engine)
