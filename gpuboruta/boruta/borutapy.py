"""BorutaPy's interface and statistics, on our loop and engines."""

import math
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import bdtr
from scipy.stats import false_discovery_control, rankdata

from gpuboruta.boruta.history import CONFIRMED, REJECTED, TENTATIVE, History
from gpuboruta.boruta.loop import run_rounds
from gpuboruta.boruta.parameters import draw_seed
from gpuboruta.boruta.rule import Rule
from gpuboruta.core.device import choose_device, thread_count
from gpuboruta.dataset.dataset import check_size, prepare
from gpuboruta.engines import models, sklearn_forest
from gpuboruta.engines.base import Engine, Round
from gpuboruta.engines.estimator import EstimatorEngine
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import Table, Target, as_table, read_target, take_columns, to_host
from gpuboruta.table.selector import TableSelector, check_columns, remember_columns

_DEPTH_WHEN_UNLIMITED = 10
_MOST_TREES = 500_000


class BorutaPy(TableSelector):
    """A drop-in for `boruta.BorutaPy`: the same arguments, tests and attributes.

    Parameters
    ----------
    estimator : the model to fit each round. It is cloned, never changed.
    n_estimators : trees in each round, in place of the model's own, or "auto" to suit the columns left.
    perc : the percentile of the shadows' importances that a hit must beat.
    alpha : the level of the tests.
    two_step : Benjamini-Hochberg over the columns, then Bonferroni over the rounds. False is
        Bonferroni over the columns.
    max_iter : one more than the most rounds.
    random_state : the seed.
    verbose : 1 prints each round's number, and 2 its counts too.
    early_stopping, n_iter_no_change : stop after that many rounds in which no verdict changed.
    accelerate : grow a plain scikit-learn random forest with the native engine.
    engine : where that runs: "cuda", "cpu", or "auto" for "cuda" where a GPU works.

    Attributes
    ----------
    support_, support_weak_ : per column, whether it is confirmed, or undecided but above the shadows.
    ranking_ : 1 for confirmed, 2 for weak, then the rest in order.
    n_features_ : how many are confirmed.
    importance_history_ : a row of zeros, then a row per round, with NaN after a rejection.
    engine_, engine_note_ : "cuda" or "cpu", or "estimator" where the model was fit as given, and why.
    history_, n_iter_, seed_ : as in `Boruta`.
    """

    def __init__(
        self,
        estimator: Any,
        n_estimators: int | str = 1000,
        perc: float = 100,
        alpha: float = 0.05,
        two_step: bool = True,
        max_iter: int = 100,
        random_state: Any = None,
        verbose: int = 0,
        early_stopping: bool = False,
        n_iter_no_change: int = 20,
        *,
        accelerate: bool = True,
        engine: str = "auto",
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.perc = perc
        self.alpha = alpha
        self.two_step = two_step
        self.max_iter = max_iter
        self.random_state = random_state
        self.verbose = verbose
        self.early_stopping = early_stopping
        self.n_iter_no_change = n_iter_no_change
        self.accelerate = accelerate
        self.engine = engine

    def fit(self, X: Any, y: Any) -> Self:
        self._check_parameters()
        seed, table = draw_seed(self.random_state), as_table(X)
        check_size(table, np)
        engine, note = self._engine(table, read_target(y, table, models.task_for(self.estimator, "auto")))
        every_column = np.ones(table.n_columns, bool)  # BorutaPy tests constant columns too
        history, last_change = History.start(every_column), 1
        rule = _PercentileRule(self.alpha, percentile=self.perc, two_step=self.two_step)
        with closing(run_rounds(engine, rule, history, every_column, seed, self.max_iter - 1)) as rounds:
            for latest in rounds:
                if not np.array_equal(latest.verdicts, history.verdicts):
                    last_change = len(latest)
                history = latest
                self._print(len(history), map(history.count, (CONFIRMED, TENTATIVE, REJECTED)))
                if self.early_stopping and len(history) - last_change >= self.n_iter_no_change:
                    break
        remember_columns(self, table)
        self.history_, self.n_iter_, self.seed_ = history, len(history), seed
        self.engine_, self.engine_note_ = engine.name, note
        self.support_ = history.verdicts == CONFIRMED
        self.support_weak_ = (history.rough_fixed().verdicts == CONFIRMED) & ~self.support_
        self.n_features_ = int(self.support_.sum())
        self.importance_history_ = np.vstack([np.zeros(table.n_columns), history.importances])
        self.ranking_ = _ranking(self.importance_history_[1:], self.support_, self.support_weak_)
        n_weak = int(self.support_weak_.sum())
        counts = self.n_features_, n_weak, table.n_columns - self.n_features_ - n_weak
        self._print(len(history) + 1, counts, finished=True)
        return self

    def transform(self, X: Any, weak: bool = False, return_df: bool = False) -> Any:
        """The confirmed columns, and the weak ones if asked, in X's own kind of container.

        `return_df` makes a pandas frame of an array; a frame stays one either way.
        """
        kept, table = self.get_support(), as_table(X)
        check_columns(self, table)
        kept = kept | self.support_weak_ if weak else kept
        columns = take_columns(X, np.flatnonzero(kept))
        if return_df and table.labels is None:
            dense = columns.toarray() if hasattr(columns, "toarray") else columns
            return pd.DataFrame(to_host(dense), columns=self._names(kept))
        return columns

    def fit_transform(self, X: Any, y: Any, weak: bool = False, return_df: bool = False) -> Any:
        return self.fit(X, y).transform(X, weak, return_df)

    def _check_parameters(self) -> None:
        models.check_model(self.estimator)

        def whole(value: Any, least: int, most: float = math.inf) -> bool:
            return isinstance(value, Integral) and least <= int(value) <= most

        def up_to(value: Any, most: float) -> bool:
            return isinstance(value, Real) and 0 < float(value) <= most

        checks = {
            "n_estimators": (
                self.n_estimators == "auto" or whole(self.n_estimators, 1, _MOST_TREES),
                f"'auto' or a whole number from 1 to {_MOST_TREES:,}",
            ),
            "perc": (up_to(self.perc, 100), "above 0 and at most 100"),
            "alpha": (up_to(self.alpha, 1), "above 0 and at most 1"),
            "max_iter": (whole(self.max_iter, 2), "a whole number, at least 2"),
            "n_iter_no_change": (whole(self.n_iter_no_change, 0), "a whole number, at least 0"),
            "engine": (self.engine in ("auto", "cuda", "cpu"), "'auto', 'cuda' or 'cpu'"),
        }
        for name, (is_valid, expected) in checks.items():
            if not is_valid:
                raise ValueError(f"{name} must be {expected}, not {getattr(self, name)!r}.")

    def _engine(self, table: Table, target: Target) -> tuple[Engine, str]:
        obstacle = sklearn_forest.obstacle(self.estimator) if self.accelerate else "accelerate is off"
        if obstacle is None:
            device = choose_device(self.engine)
            weights = sklearn_forest.class_weights_by_row(self.estimator, target)
            settings = sklearn_forest.native_settings(self.estimator, table.n_rows)
            dataset = prepare(
                table, target, device.xp, weights=weights, threads=thread_count(settings.n_jobs)
            )
            native = sklearn_forest.native_engine(dataset, settings)

            def set_native_trees(n_trees: int) -> None:
                native.forest.settings = replace(settings, n_estimators=n_trees)

            return _Resized(native, self._tree_count(), set_native_trees), device.note
        if self.engine == "cuda":
            raise ValueError(f"engine='cuda' asks for the native forest, but {obstacle}.")
        dataset = prepare(table, target, models.side(self.estimator))
        given = EstimatorEngine(dataset, self.estimator, "auto", ForestSettings())
        if (name := models.tree_count_parameter(self.estimator)) is None:
            return given, obstacle
        model = models.last_step(given.estimator)
        return _Resized(
            given, self._tree_count(), lambda n_trees: model.set_params(**{name: n_trees})
        ), obstacle

    def _tree_count(self) -> Callable[[int], int]:
        """From the number of columns left. "auto" has each column tried about 100 times."""
        if self.n_estimators != "auto":
            return lambda n_columns: int(self.n_estimators)
        parameters = models.last_step(self.estimator).get_params()
        if not models.is_tree_model(self.estimator):
            warnings.warn(
                f"The estimator has no max_depth, so {_DEPTH_WHEN_UNLIMITED} is assumed.", stacklevel=4
            )
        depth = parameters.get("max_depth") or parameters.get("depth")
        levels = int(depth) if isinstance(depth, Integral) and int(depth) > 0 else _DEPTH_WHEN_UNLIMITED
        return lambda n_columns: max(1, int(100 * math.sqrt(2 * n_columns) / levels))

    def _print(self, iteration: int, counts: Any, finished: bool = False) -> None:
        if not self.verbose or self.verbose < 0:
            return
        if self.verbose == 1 and not finished:
            print(f"Iteration: {iteration} / {self.max_iter}")
            return
        if finished:
            print("\n\nBorutaPy finished running.\n")
        values = f"{iteration} / {self.max_iter}", *counts
        for label, value in zip(("Iteration", "Confirmed", "Tentative", "Rejected"), values, strict=True):
            print(f"{label}: \t{value}")


@dataclass(frozen=True)
class _PercentileRule(Rule):
    percentile: float = 100
    two_step: bool = True

    def threshold(self, shadow_importances: np.ndarray) -> float:
        return float(np.percentile(shadow_importances, self.percentile))

    def decide(self, history: History) -> np.ndarray:
        n_rounds, verdicts = len(history), history.verdicts.copy()
        active = np.flatnonzero(verdicts != REJECTED)
        hits, undecided = history.hits[active], verdicts[active] == TENTATIVE
        for verdict, against in ((CONFIRMED, n_rounds - hits), (REJECTED, hits)):
            tails = bdtr(against, n_rounds, 0.5)
            passes = tails <= self._level(n_rounds, len(verdicts))
            if self.two_step and passes.any():
                passes &= false_discovery_control(tails) <= self.alpha
            verdicts[active[undecided & passes]] = verdict
        return verdicts

    def rounds_to_next_verdict(self, history: History, limit: int) -> int:
        hits = history.hits[history.verdicts == TENTATIVE]
        closest = min(int(hits.min()), len(history) - int(hits.max()))
        n_rounds = len(history) + np.arange(1, limit + 1)
        possible = bdtr(closest, n_rounds, 0.5) <= self._level(n_rounds, len(history.verdicts))
        return int(possible.argmax()) + 1 if possible.any() else limit

    def _level(self, n_rounds: Any, n_columns: int) -> Any:
        return self.alpha / (n_rounds if self.two_step else n_columns)


class _Resized:
    """An engine whose number of trees follows the number of columns left."""

    def __init__(self, engine: Engine, count: Callable[[int], int], set_trees: Callable[[int], Any]) -> None:
        self.name, self.rounds_per_call = engine.name, engine.rounds_per_call
        self._engine, self._count, self._set_trees = engine, count, set_trees

    def importances(self, rounds: Sequence[Round]) -> np.ndarray:
        self._set_trees(self._count(len(rounds[0].columns)))
        return self._engine.importances(rounds)


def _ranking(importances: np.ndarray, confirmed: np.ndarray, weak: np.ndarray) -> np.ndarray:
    """After 1 and 2, the rest by their median place among themselves in the rounds they took part in."""
    ranking, rest = np.where(weak, 2, 1), ~(confirmed | weak)
    if rest.any():
        places = rankdata(-importances[:, rest], axis=1, nan_policy="omit")
        ranks = rankdata(np.nanmedian(places, axis=0))
        ranking[rest] = ranks - ranks.min() + (3 if weak.any() else 2)
    return ranking
