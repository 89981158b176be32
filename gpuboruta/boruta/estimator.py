"""The Boruta selector."""

import copy
import os
from collections.abc import Hashable, Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from gpuboruta.boruta.checkpoint import load, saving
from gpuboruta.boruta.history import CONFIRMED, REJECTED, TENTATIVE, History
from gpuboruta.boruta.loop import run_rounds
from gpuboruta.boruta.parameters import check_parameters, draw_seed
from gpuboruta.boruta.progress import Listener, describe_counts, progress
from gpuboruta.boruta.rule import Rule
from gpuboruta.boruta.run import Run, digest
from gpuboruta.core.device import Device, choose_device, thread_count
from gpuboruta.dataset.dataset import Dataset, check_size, prepare
from gpuboruta.dataset.dependence import INDEPENDENT
from gpuboruta.engines.base import Engine
from gpuboruta.engines.dask import header_of, is_partitioned
from gpuboruta.engines.models import task_for
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import Array, Table, as_table, read_target, read_vector, read_weights
from gpuboruta.table.selector import TableSelector, check_columns, remember_columns


class Boruta(TableSelector):
    """Find every column that helps to explain a target.

    Each round fits a forest on the columns and on shuffled copies of them, the shadows. A column
    that beats the best shadow more often than a coin would is confirmed; one that does so less often
    is rejected.

    Parameters
    ----------
    n_estimators : trees in each round.
    max_iter : the most rounds. Columns still undecided then are tentative.
    alpha : the level of each round's test, before Bonferroni's correction.
    engine : "cuda", "cpu", "cuml", or "auto" for "cuda" where a GPU works and "cpu" elsewhere.
    estimator : a model to fit in place of the native forest. Its own settings win.
    importance : "permutation" (the native default), "impurity", or with an estimator "shap" or a function.
    shadows : "auto" keeps enough shadows that noise does not win late in a run; "classic" is R's rule.
    balance_classes : score rare classes as much as common ones. False is R's misclassification rate.
    task : "classification", "regression", or "auto" to tell from y.
    robust_target : rank a regression target; "auto" does when a few rows hold most of its variance.
    merge_duplicates : turn copies of a row into weights; "auto" does where they cannot be chance.
    keep_tentative : whether `support_`, `selected_` and `transform` include tentative columns.
    imputer : a `MultipleImputer`, to use another imputation each round. Missing values need none.
    time_ordered : rows are in time order, so draw blocks of them and shift the shadows.
    warm_start : continue the previous fit on the same data, up to a higher `max_iter`.
    checkpoint : a file that saves the run as it goes, and from which a later fit resumes.
    max_depth, max_features, max_samples : limits on each tree, as in scikit-learn.
    n_jobs : CPU threads; -1 is all cores. The result does not depend on it.
    verbose : True for a progress bar, "auto" for one on long interactive runs, or a function
        that is given the history after each round.
    random_state : the seed. One seed gives one result on "cuda" and "cpu".

    Attributes
    ----------
    confirmed_, tentative_, rejected_, selected_ : lists of names, in column order.
    support_, ranking_ : per column, whether it is selected, and its rank from 1.
    history_ : each round's importances, and the shadows' minimum, mean and maximum.
    n_iter_, engine_, task_, seed_, stop_reason_, notes_ : how the run went.
    """

    def __init__(
        self,
        n_estimators: int = 500,
        max_iter: int = 99,
        alpha: float = 0.01,
        *,
        engine: str = "auto",
        estimator: Any = None,
        importance: Any = "auto",
        shadows: str = "auto",
        balance_classes: bool | str = "auto",
        task: str = "auto",
        robust_target: bool | str = "auto",
        merge_duplicates: bool | str = "auto",
        keep_tentative: bool = False,
        imputer: Any = None,
        time_ordered: bool = False,
        warm_start: bool = False,
        checkpoint: str | os.PathLike[str] | None = None,
        max_depth: int | None = None,
        max_features: int | float | str | None = "sqrt",
        max_samples: int | float | None = None,
        n_jobs: int | None = -1,
        verbose: bool | int | str | Listener = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_iter = max_iter
        self.alpha = alpha
        self.engine = engine
        self.estimator = estimator
        self.importance = importance
        self.shadows = shadows
        self.balance_classes = balance_classes
        self.task = task
        self.robust_target = robust_target
        self.merge_duplicates = merge_duplicates
        self.keep_tentative = keep_tentative
        self.imputer = imputer
        self.time_ordered = time_ordered
        self.warm_start = warm_start
        self.checkpoint = checkpoint
        self.max_depth = max_depth
        self.max_features = max_features
        self.max_samples = max_samples
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @classmethod
    def classic(cls, **parameters: Any) -> Self:
        """A selector that behaves as R Boruta does, with our four changed defaults set R's way."""
        as_in_r = dict(shadows="classic", balance_classes=False, robust_target=False, merge_duplicates=False)
        return cls(**{**as_in_r, **parameters})

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, client: Any = None) -> Self:
        """Decide each column of X. Rows that share a value of `groups` are treated as dependent.

        With a Dask `client` its workers grow the trees, and X may be a Dask frame.
        """
        check_parameters(self.get_params(deep=False))
        if client is not None or is_partitioned(X):
            from gpuboruta.engines.dask.fitting import on_cluster

            with on_cluster(self, client, X, y, sample_weight, groups) as (remote, engine, device):
                return self._decide(self._run_to_continue(remote, remote.digest), remote, engine, device)
        device = self._device()
        dataset = self._prepare(as_table(X), y, sample_weight, groups, device)
        run = self._run_to_continue(dataset, digest(dataset))
        return self._decide(run, dataset, self._engine(X, dataset, run.seed), device)

    def transform(self, X: Any) -> Any:
        """The selected columns of X, in X's own kind of container and on its own device."""
        if not is_partitioned(X):
            return super().transform(X)
        positions = self.get_support(indices=True).tolist()
        check_columns(self, as_table(header_of(X)))
        return getattr(X, "iloc", X)[:, positions]

    def _rounds(self, engine: Engine, history: History, dataset: Dataset, seed: int) -> Iterator[History]:
        rule = Rule(self.alpha, self.shadows == "auto", dependent_rows=dataset.dependence.kind != INDEPENDENT)
        return run_rounds(engine, rule, history, dataset.varying, seed, self.max_iter)

    def _decide(self, run: Run, dataset: Dataset, engine: Engine, device: Device) -> Self:
        rounds = self._rounds(engine, run.history, dataset, run.seed)
        try:
            with (
                saving(run, self.checkpoint) as save,
                progress(self.verbose, engine.name, len(run.history), self.max_iter) as show,
            ):
                for run.history in rounds:
                    save()
                    show(run.history)
        except KeyboardInterrupt:
            # Raised on, so that a script does not carry on with half an answer.
            self._keep(run, dataset, engine, device, "it was interrupted")
            raise
        undecided = run.history.count(TENTATIVE)
        self._keep(
            run, dataset, engine, device, "max_iter was reached" if undecided else "every column was decided"
        )
        return self

    def _keep(self, run: Run, dataset: Dataset, engine: Engine, device: Device, stop_reason: str) -> None:
        remember_columns(self, dataset.table)
        self._run, self.history_, self.seed_, self.stop_reason_ = run, run.history, run.seed, stop_reason
        self.kinds_, self.notes_ = dataset.table.kinds, dataset.notes
        self.engine_, self.engine_note_ = engine.name, device.note
        self.task_, self.task_note_ = dataset.target.task, dataset.target.reason

    def _run_to_continue(self, dataset: Dataset, data: str) -> Run:
        parameters = self.get_params()
        run = Run.start(data, dataset.varying, parameters, draw_seed(self.random_state))
        if self.warm_start and hasattr(self, "_run"):
            return run.continuing(
                self._run, parameters, "warm_start", "Set warm_start=False to start afresh."
            )
        if self.checkpoint is not None and os.path.exists(self.checkpoint):
            source = f"The checkpoint {os.fspath(self.checkpoint)!r}"
            return run.continuing(
                load(self.checkpoint), parameters, source, "Delete it, or name another file."
            )
        return run

    def _device(self) -> Device:
        return choose_device("cuda" if self.engine == "cuml" else self.engine)

    def _prepare(self, table: Table, y: Any, sample_weight: Any, groups: Any, device: Device) -> Dataset:
        check_size(table, device.xp)
        inputs = self._read(table, y, sample_weight, groups)
        return prepare(table, xp=device.xp, threads=thread_count(self.n_jobs), **inputs)

    def _read(self, table: Table, y: Any, sample_weight: Any, groups: Any) -> dict[str, Any]:
        """The arguments of `prepare` that do not depend on where the table is."""
        if groups is not None and self.time_ordered:
            raise ValueError("Pass groups or set time_ordered=True, not both.")
        return dict(
            target=read_target(y, table, task_for(self.estimator, self.task)),
            weights=read_weights(sample_weight, table),
            groups=read_groups(groups, table),
            time_ordered=self.time_ordered,
            robust_target=self.robust_target,
            merge_duplicates=self.merge_duplicates,
        )

    def _engine(self, X: Any, dataset: Dataset, seed: int) -> Engine:
        if self.imputer is None:
            return self._plain_engine(dataset)
        from gpuboruta.engines.imputing import ImputingEngine

        return ImputingEngine(self.imputer, X, dataset, self._plain_engine, seed)

    def _settings(self) -> ForestSettings:
        return ForestSettings(
            n_estimators=int(self.n_estimators),
            importance="impurity" if self.importance == "impurity" else "permutation",
            balance_classes=self.balance_classes,
            max_depth=self.max_depth,
            max_features=self.max_features,
            max_samples=self.max_samples,
            n_jobs=self.n_jobs,
        )

    def _native_settings(self) -> ForestSettings:
        if self.importance not in ("auto", "permutation", "impurity"):
            raise ValueError(
                f"importance must be 'auto', 'permutation' or 'impurity', not {self.importance!r}. "
                "SHAP values and functions need an estimator."
            )
        return self._settings()

    def _plain_engine(self, dataset: Dataset) -> Engine:
        if self.estimator is not None:
            from gpuboruta.engines.estimator import EstimatorEngine

            return EstimatorEngine(dataset, self.estimator, self.importance, self._settings())
        if self.engine == "cuml":
            from gpuboruta.engines.cuml import CumlEngine

            return CumlEngine(dataset, self.importance, self._settings())
        from gpuboruta.engines.native import NativeEngine

        return NativeEngine(dataset, self._native_settings())

    @property
    def confirmed_(self) -> list[Hashable]:
        return self._names(self._verdicts == CONFIRMED)

    @property
    def tentative_(self) -> list[Hashable]:
        return self._names(self._verdicts == TENTATIVE)

    @property
    def rejected_(self) -> list[Hashable]:
        return self._names(self._verdicts == REJECTED)

    @property
    def support_(self) -> np.ndarray:
        return self._verdicts >= (TENTATIVE if self.keep_tentative else CONFIRMED)

    @property
    def selected_(self) -> list[Hashable]:
        return self._names(self.support_)

    @property
    def ranking_(self) -> np.ndarray:
        return self._history.ranking()

    @property
    def n_iter_(self) -> int:
        return len(self._history)

    @property
    def _history(self) -> History:
        check_is_fitted(self)
        return self.history_

    @property
    def _verdicts(self) -> np.ndarray:
        return self._history.verdicts

    def summary(self) -> pd.DataFrame:
        """A row per column: its importance over the rounds, its hit rate and its verdict."""
        return self._history.summary(self.columns_)

    def rough_fix(self, last: int | None = None) -> Self:
        """A new fitted selector with no tentative column, judged on all rounds or on the `last` few."""
        if last is not None and last < 1:
            raise ValueError(f"last must be None or at least 1, not {last!r}.")
        fixed = copy.copy(self)
        fixed.history_ = self._history.rough_fixed(last)
        if settled := len(self.tentative_):
            fixed.notes_ = [*self.notes_, f"the rough fix settled {settled:,} tentative column(s)"]
        return fixed

    def plot(self, ax: Any = None) -> Any:
        """Box plots of each column's importance, sorted, beside the shadows'."""
        from gpuboruta.report.plots import plot_importances

        return plot_importances(self, ax)

    def plot_history(self, ax: Any = None) -> Any:
        """Each column's importance over the rounds."""
        from gpuboruta.report.plots import plot_history

        return plot_history(self, ax)

    def report(
        self, path: str | os.PathLike[str], X: Any = None, y: Any = None, stability: Any = None
    ) -> Any:
        """Write a self-contained HTML report. With X and y it also looks for duplicates and give-aways."""
        from gpuboruta.report.html import write_report

        return write_report(self, path, X, y, stability)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        call = super().__repr__(N_CHAR_MAX)
        if not hasattr(self, "history_"):
            return call
        lines = [
            call,
            f"{describe_counts(self.history_)} after {self.n_iter_} rounds: {self.stop_reason_}.",
            f"Task: {self.task_} ({self.task_note_}). Engine: {self.engine_} ({self.engine_note_}).",
            *(f"{verdict}: {_first_few(names)}" for verdict, names in self._kept_names().items() if names),
            *(f"Note: {note}." for note in self.notes_),
        ]
        return "\n  ".join(lines)

    def _kept_names(self) -> dict[str, list[Hashable]]:
        return {"Confirmed": self.confirmed_, "Tentative": self.tentative_}

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not hasattr(self, "history_"):
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    @property
    def _repr_html_(self) -> Any:
        if not hasattr(self, "history_"):
            return super()._repr_html_
        from gpuboruta.report.html import notebook_table

        return lambda: notebook_table(self)


def _first_few(names: list[Hashable], most: int = 12) -> str:
    return ", ".join(map(str, names[:most])) + (
        f" and {len(names) - most:,} more" if len(names) > most else ""
    )


def read_groups(groups: Any, table: Table) -> Array | None:
    if groups is None:
        return None
    labels = read_vector(groups, "groups", table).sort_keys()[0]
    if (labels != labels).any():
        raise ValueError("groups has missing values. Give every row a group.")
    return labels
