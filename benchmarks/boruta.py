"""A whole selection, beside boruta-fru, bankai-boruta and the sketch (see rounds.py), on all cores."""

from itertools import count

import numpy as np
import pyarrow as pa

from benchmarks.datasets import generated
from benchmarks.rounds import sketch, tables
from benchmarks.timing import compare, engines, installed
from gpuboruta import Boruta
from gpuboruta.core.device import thread_count
from gpuboruta.table import as_table, read_target


def ours(X, y, seed: int, **parameters) -> str:
    selector = Boruta(random_state=seed, **parameters).fit(X, y)
    return f"{len(selector.confirmed_)} confirmed, {len(selector.tentative_)} open, {selector.n_iter_} rounds"


def fru_decisions(X, y, regression: bool, seed: int, threads: int = -1) -> np.ndarray:
    from boruta_fru import Boruta as Fru

    # Text goes as sorted codes, as our forest reads it: boruta-fru 0.1.0 crashes on bank's categories.
    columns = {str(at): np.array(values) for at, values in enumerate(as_table(X).numbers())}
    target = pa.array(y) if regression else pa.array(y.astype(str)).dictionary_encode()
    model = Fru(seed=seed, threads=thread_count(threads))
    model.fit(pa.table(columns), pa.chunked_array([target]))
    return model.final_decision()


def fru(X, y, regression: bool, seed: int) -> str:
    decisions = fru_decisions(X, y, regression, seed).tolist()
    return f"{decisions.count('Confirmed')} confirmed, {decisions.count('Tentative')} tentative"


def bankai(numbers, y, seed: int) -> str:
    from bankai_boruta import BankaiBoruta
    from bankai_random_forest import BankaiRandomForestClassifier

    forest = BankaiRandomForestClassifier(importance_type="gain", max_depth=6, n_jobs=thread_count(-1))
    model = BankaiBoruta(forest, n_estimators=500, random_state=seed).fit(numbers, y)
    return f"{model.support_.sum()} confirmed"


def sketched(forest_type, numbers, y, regression: bool, seed: int) -> str:
    verdicts, history = sketch().boruta(forest_type(numbers, y, regression), seed=seed)
    return f"{(verdicts == 1).sum()} confirmed, {(verdicts == 0).sum()} tentative, {len(history)} rounds"


def seeded(select, *arguments, **parameters):
    """Another seed each call, since the number of rounds, and so the time, varies with it."""
    seeds = count(1)
    return lambda: select(*arguments, next(seeds), **parameters)


def time_selections(name: str, X, y, repeats: int) -> None:
    target, numbers = read_target(y, as_table(X)), np.ascontiguousarray(as_table(X).numbers().T, np.float32)
    codes, regression, driver = target.values, target.task == "regression", sketch()
    if "cuda" in engines():
        contenders = {"cuda": seeded(ours, X, y, engine="cuda")}
        if driver and len(y) <= 100_000:
            contenders["sketch"] = seeded(sketched, driver.Gpu, numbers, codes, regression)
        compare(f"{name}, GPU", contenders, repeats)
    if "cpu" not in engines() or len(y) > 10_000:
        return
    contenders = {"cpu": seeded(ours, X, y, engine="cpu")}
    if installed("boruta_fru"):
        contenders["boruta-fru"] = seeded(fru, X, codes, regression)
    compare(f"{name}, {thread_count(-1)} threads", contenders, repeats)
    if not regression and installed("bankai_boruta"):
        contenders = {
            "cpu": seeded(ours, X, y, engine="cpu", max_depth=6, importance="impurity"),
            "bankai-boruta": seeded(bankai, numbers, codes),
        }
        compare(f"{name}, depth 6, impurity", contenders, repeats)


def main(quick: bool) -> None:
    X, y = generated(1000, 50, classes=4)
    four_classes = "1,000 x 50, 4 classes", X, y.astype(str)
    for name, X, y in (four_classes, *tables(large=not quick and "cuda" in engines())):
        if quick and len(y) > 1000 and "cuda" not in engines():
            continue  # the peers take minutes there
        time_selections(name, X, y, 1 if quick or len(y) > 10_000 else 5)
