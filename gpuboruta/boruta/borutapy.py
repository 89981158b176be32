"""BorutaPy's interface and statistics, on our loop and engines."""

import math
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import bdtr
from scipy.stats import false_discovery_control, rankdata

from gpuboruta.boruta.history import CONFIRMED, REJECTED, TENTATIVE, History
from gpuboruta.boruta.loop import run_rounds
from gpuboruta.boruta.rounds_selector import RoundsSelector
from gpuboruta.boruta.rule import Rule
from gpuboruta.core.device import Device, choose_device, thread_count
from gpuboruta.core.parameters import AUTO, N_TREES, check_parameters, up_to, whole
from gpuboruta.core.progress import Watcher
from gpuboruta.core.seeds import draw_seed
from gpuboruta.dataset.dataset import check_size, prepare
from gpuboruta.engines import models, sklearn_forest
from gpuboruta.engines.base import Engine, Round
from gpuboruta.engines.estimator import EstimatorEngine
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import Table, Target, as_table, read_target, to_host
from gpuboruta.table.selector import check_columns

_DEPTH_WHEN_UNLIMITED = 10


@dataclass(repr=False, eq=False)
class BorutaPy(RoundsSelector):
    """A drop-in for `boruta.BorutaPy`: the same arguments, tests and attributes.

    Parameters
    ----------
    estimator : scikit-learn model
        The model to fit each round. It is cloned, never changed.
    n_estimators : int or "auto", default=1000
        The trees in each round, in place of the model's own. "auto" suits them to the columns left.
    perc : float, default=100
        The percentile of the shadows' importances that a hit must beat.
    alpha : float, default=0.05
        The level of the tests.
    two_step : bool, default=True
        Benjamini-Hochberg over the columns, then Bonferroni over the rounds. False is Bonferroni over
        the columns.
    max_iter : int, default=100
        One more than the most rounds.
    random_state : int or generator, optional
        The seed.
    verbose : int or callable, default=0
        1 prints each round's number, and 2 its counts too. A function is given the history after each
        round, and cancels the fit by raising an exception.
    early_stopping : bool, default=False
        Whether to stop once verdicts no longer change.
    n_iter_no_change : int, default=20
        The rounds without a change that stop it.
    accelerate : bool, default=True
        Whether the native engine grows a plain scikit-learn random forest.
    engine : {"auto", "cuda", "cpu"}, default="auto"
        Where the native engine runs.

    Attributes
    ----------
    support_, support_weak_ : ndarray of shape (n_columns,)
        Whether each column is confirmed; and whether it is undecided but above the shadows.
    ranking_ : ndarray of shape (n_columns,)
        1 for confirmed columns, 2 for weak ones if there are any, then the rest in order.
    n_features_ : int
        How many columns are confirmed.
    importance_history_ : ndarray of shape (n_rounds + 1, n_columns)
        A row of zeros, then a row per round, with NaN after a rejection.
    engine_, engine_note_ : str
        "cuda" or "cpu", or "estimator" where the model was fitted as given; and why.
    selected_, history_, n_iter_, notes_, seed_
        As in `Boruta`.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from sklearn.ensemble import RandomForestRegressor
    >>> from gpuboruta import BorutaPy
    >>> X, y = make_friedman1(300, n_features=8, random_state=0)
    >>> forest = RandomForestRegressor(max_depth=8)
    >>> BorutaPy(forest, "auto", max_iter=20, random_state=0).fit(X, y).n_features_
    5
    """

    estimator: Any
    n_estimators: int | str = 1000
    perc: float = 100
    alpha: float = 0.05
    two_step: bool = True
    max_iter: int = 100
    random_state: Any = None
    verbose: int | Watcher = 0
    early_stopping: bool = False
    n_iter_no_change: int = 20
    _: KW_ONLY
    accelerate: bool = True
    engine: str = "auto"

    def fit(self, X: Any, y: Any) -> Self:
        """Decide each column of X.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Any container that `Boruta` takes.
        y : vector of shape (n_rows,)
            The target.

        Returns
        -------
        BorutaPy
            This selector, fitted.
        """
        models.check_model(self.estimator)
        check_parameters(
            vars(self),
            n_estimators=AUTO | N_TREES,
            perc=up_to(100),
            alpha=up_to(1),
            max_iter=whole(2),
            n_iter_no_change=whole(0),
        )
        seed, table = draw_seed(self.random_state), as_table(X)
        check_size(table, np)
        target = read_target(y, table, models.task_for(self.estimator, "auto"), "give it a model for {}")
        engine, note = self._engine(table, target)
        every_column = np.ones(table.n_columns, bool)  # BorutaPy tests constant columns too
        history, last_change = History.start(every_column), 1
        rule = _PercentileRule(self.alpha, percentile=self.perc, two_step=self.two_step)
        with closing(run_rounds(engine, rule, history, every_column, seed, self.max_iter - 1)) as rounds:
            for latest in rounds:
                if not np.array_equal(latest.verdicts, history.verdicts):
                    last_change = len(latest)
                history = latest
                if callable(self.verbose):
                    self.verbose(history)
                self._print(len(history), map(history.count, (CONFIRMED, TENTATIVE, REJECTED)))
                if self.early_stopping and len(history) - last_change >= self.n_iter_no_change:
                    break
        stop_reason = (
            "no verdict was changing" if len(history) < self.max_iter - 1 else "max_iter was reached"
        )
        stop_reason = stop_reason if history.count(TENTATIVE) else "every column was decided"
        self._remember(table, target, Device(engine.name, note), seed, [], stop_reason)
        self.history_, self.n_iter_ = history, len(history)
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
        """Keep the confirmed columns.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            With the columns seen in `fit`.
        weak : bool, default=False
            Whether to keep the weak columns too.
        return_df : bool, default=False
            Whether to make a pandas frame of an array. A frame stays one either way.

        Returns
        -------
        table of shape (n_rows, n_kept)
            In X's own kind of container.
        """
        kept, table = self.get_support(), as_table(X)
        check_columns(self, table)
        kept = kept | self.support_weak_ if weak else kept
        columns = self._take(X, kept)
        if return_df and table.labels is None:
            return pd.DataFrame(
                to_host(columns.toarray() if table.is_sparse else columns), columns=self._names(kept)
            )
        return columns

    def fit_transform(self, X: Any, y: Any, weak: bool = False, return_df: bool = False) -> Any:
        """Fit, and keep the confirmed columns.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Any container that `Boruta` takes.
        y : vector of shape (n_rows,)
            The target.
        weak, return_df : bool, default=False
            As in `transform`.

        Returns
        -------
        table of shape (n_rows, n_kept)
            In X's own kind of container.
        """
        return self.fit(X, y).transform(X, weak, return_df)

    @property
    def _history(self) -> History:
        verdicts = np.select([self.get_support(), self.support_weak_], [CONFIRMED, TENTATIVE], REJECTED)
        return replace(self.history_, verdicts=verdicts)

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
        if not isinstance(self.verbose, Integral) or self.verbose < 1:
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
