"""The native GPU forest beside cuML's, and engine="cuml" beside BorutaPy driving the same cuML forest."""

import time
from functools import partial
from importlib import import_module
from unittest import mock

import numpy as np

from benchmarks import datasets
from benchmarks.timing import compare, engines, installed
from gpuboruta import Boruta
from gpuboruta.core.device import thread_count
from gpuboruta.dataset.dataset import prepare
from gpuboruta.engines.base import Round
from gpuboruta.engines.cuml import CumlEngine
from gpuboruta.engines.native import NativeEngine
from gpuboruta.engines.rapids import Rapids
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import as_table, read_target

_TREES = 500
_ROUNDS_BEFORE_A_VERDICT = 11  # the fewest, so that many can always share a launch


def _tables(quick: bool):
    """Each with the trees that both sides grow: fewer where cuML would take minutes."""
    if datasets.available():
        for name in ("ozone", "colon", "bank", "madelon"):
            yield name, datasets.load(name), _TREES
    yield "100,000 x 200, classes", datasets.generated(100_000, 200), 64 if quick else _TREES
    if not quick:
        yield "100,000 x 100, regression", datasets.generated(100_000, 100, classes=0), _TREES
        yield "1,000,000 x 100, classes", datasets.generated(1_000_000, 100), 128


def one_round(title, X, y, n_trees, repeats) -> None:
    """Fully grown trees on the columns and their shadows. cuML has a pool and a stream per core."""
    cupy, table, rapids = import_module("cupy"), as_table(X), Rapids()
    dataset = prepare(table, read_target(y, table), cupy)
    native = NativeEngine(dataset, ForestSettings(n_estimators=n_trees))
    columns = np.arange(table.n_columns)
    batch = native.rounds_per_call(2 * len(columns), _ROUNDS_BEFORE_A_VERDICT)
    rounds = [Round(index, index, columns, columns) for index in range(batch)]

    values = cupy.nan_to_num(cupy.asarray(table.numbers(), np.float32))
    shadows = cupy.take_along_axis(
        values, cupy.random.random(values.shape, np.float32).argsort(axis=1), axis=1
    )
    matrix, is_classes = (
        cupy.asfortranarray(cupy.concatenate([values, shadows]).T),
        dataset.target.task == "classification",
    )
    target = dataset.target.values.astype(np.int32 if is_classes else np.float32)
    forest = (rapids.classifier if is_classes else rapids.regressor)(
        n_estimators=n_trees,
        max_depth=10_000,
        max_features="sqrt",
        min_samples_split=2 if is_classes else 6,
        n_bins=min(128, table.n_rows),
        n_streams=min(16, thread_count(-1)),
    )

    def best(importances):
        return f"best column: {table.names[int(np.argmax(importances[: len(columns)]))]}"

    def fit_cuml():
        with rapids.fitting():
            return best(type(forest)(**forest.get_params()).fit(matrix, target).feature_importances_)

    ours, theirs = compare(
        f"{title}, {n_trees} trees",
        {
            f"cuda, {batch} round(s)": lambda: best(native.importances(rounds)[0]),
            f"{rapids.name}, 1": fit_cuml,
        },
        repeats,
    ).values()
    print(
        f"  a round: {1e3 * ours / batch:.2f} ms against {1e3 * theirs:.0f} ms, x{theirs * batch / ours:.0f}"
    )


def whole_selection(title, X, y, n_trees, depth, n_rounds, repeats) -> None:
    """The two rules stop at different rounds, so the cost of a round is shown too."""
    rapids, rounds, fitting = Rapids(), {}, []

    def timed_fit(self, matrix, work, fit=CumlEngine._fit):
        start = time.perf_counter()
        importances = fit(self, matrix, work)
        fitting.append((start, time.perf_counter()))
        return importances

    def ours():
        fitting.clear()
        start = time.perf_counter()
        with mock.patch.object(CumlEngine, "_fit", timed_fit):
            fitted = Boruta.classic(
                n_estimators=n_trees, max_iter=n_rounds, engine="cuml", max_depth=depth, random_state=1
            ).fit(X, y)
        outside = 1 - _covered(fitting) / (time.perf_counter() - start)
        rounds["ours"] = fitted.n_iter_
        return f"{fitted.n_iter_} rounds, {len(fitted.confirmed_)} confirmed, {outside:.1%} outside cuML"

    def theirs():
        class Forest(rapids.classifier):
            def set_params(self, **parameters):  # BorutaPy passes a generator, and cuML wants a number
                if "random_state" in parameters:
                    parameters["random_state"] = int(parameters["random_state"].randint(2**31))
                return super().set_params(**parameters)

        selector = partial(import_module("boruta").BorutaPy, max_iter=n_rounds + 1, random_state=1)
        fitted = selector(Forest(max_depth=depth), n_trees).fit(np.asarray(X, np.float32), np.asarray(y))
        rounds["theirs"] = len(fitted.importance_history_) - 1
        return f"{rounds['theirs']} rounds, {fitted.n_features_} confirmed"

    contenders = {'engine="cuml"': ours} | ({"BorutaPy": theirs} if installed("boruta") else {})
    seconds = compare(f"{title}, {rapids.name}, {n_trees} trees of depth {depth}", contenders, repeats)
    laps = (
        f"{1e3 * total / count:.0f} ms"
        for total, count in zip(seconds.values(), rounds.values(), strict=True)
    )
    print(f"  a round: {' against '.join(laps)}")


def _covered(spans) -> float:
    """The length of the union of (start, end) spans."""
    starts, ends = np.sort(spans, axis=0).T
    return float(ends[-1] - starts[0] - np.maximum(0, starts[1:] - ends[:-1]).sum())


def main(quick: bool) -> None:
    if "cuda" not in engines():
        print("(needs the GPU engine: skipped)")
        return
    if not installed("cuml"):
        return
    repeats = 1 if quick else 3
    if datasets.available():
        whole_selection("Madelon", *datasets.load("madelon"), 200, 5, 24 if quick else 99, repeats)
    if not quick:
        whole_selection("100,000 x 200", *datasets.generated(100_000, 200), 100, 8, 99, 1)
    for title, (X, y), n_trees in _tables(quick):
        one_round(title, X, y, n_trees, repeats)
