"""The mRMR selector."""

import warnings
from collections.abc import Callable, Hashable
from itertools import islice
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from gpuboruta.boruta.parameters import draw_seed
from gpuboruta.core.device import choose_device, thread_count
from gpuboruta.filters.scores import METHODS, name_index, read_target_for, score_columns
from gpuboruta.filters.source import Source
from gpuboruta.mrmr.picking import Picker
from gpuboruta.mrmr.redundancy import Correlations
from gpuboruta.mrmr.relevance import forest_relevance, read_relevance
from gpuboruta.table import as_table
from gpuboruta.table.selector import TableSelector, remember_columns


class MRMR(TableSelector):
    """Pick k columns that each say much about the target and little about one another.

    The first pick is the most relevant column. Each later one has the highest relevance divided by its
    redundancy, its absolute correlation with the picks so far. A copy of a pick comes after all else.

    Parameters
    ----------
    k : how many columns to pick. Fewer come back, with a warning, if fewer have any relevance.
    relevance : "f", "ks", "mutual_info" or another method of `filter_scores`; "forest"; or a function
        of X and y that returns a score for each column.
    denominator : whether redundancy is the "mean" or the "max" of the correlations.
    task : "auto", "classification" or "regression".
    engine : "auto", "cuda" or "cpu".
    n_jobs : threads on the CPU.
    random_state : seeds the forest; nothing else is random.

    Attributes
    ----------
    selected_ : the names, in pick order. `transform` keeps the table's own order.
    support_, relevance_ : per column, whether it was picked, and its relevance.
    engine_, task_, seed_, stop_reason_ : how the run went.
    """

    def __init__(
        self,
        k: int = 10,
        *,
        relevance: str | Callable[[Any, Any], Any] = "f",
        denominator: str = "mean",
        task: str = "auto",
        engine: str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.k = k
        self.relevance = relevance
        self.denominator = denominator
        self.task = task
        self.engine = engine
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._check_parameters()
        seed, device, table = draw_seed(self.random_state), choose_device(self.engine), as_table(X)
        method = self.relevance if isinstance(self.relevance, str) and self.relevance in METHODS else "f"
        target = read_target_for(method, y, table, self.task)
        source = Source(table, target, device.xp, thread_count(self.n_jobs))
        if callable(self.relevance):
            relevance = read_relevance(self.relevance(X, y), table)
        elif self.relevance == "forest":
            relevance = forest_relevance(source, seed)
        else:
            relevance = score_columns(source, method)
        redundancy = Correlations(source, self.k)
        picks = Picker(
            relevance, redundancy, self.denominator, copies_last=True, few_columns=source.block_width
        )
        self.picks_ = list(islice(picks, self.k))

        remember_columns(self, table)
        self.relevance_, self.seed_ = relevance, seed
        self.engine_, self.engine_note_ = device.engine, device.note
        self.task_, self.task_note_ = target.task, target.reason
        self.stop_reason_ = self._why_stopped()
        if len(self.picks_) < self.k:
            warnings.warn(f"MRMR picked {len(self.picks_)} of k={self.k}: {self.stop_reason_}.", stacklevel=2)
        return self

    def _check_parameters(self) -> None:
        check_scalar(self.k, "k", Integral, min_val=1)
        # chi2 grows with a text column's number of levels, so an identifier would win.
        known = [*(method for method in METHODS if method != "chi2"), "forest"]
        if not callable(self.relevance) and self.relevance not in known:
            raise ValueError(
                f"relevance must be {', '.join(map(repr, known))} or a function, not {self.relevance!r}."
            )
        if self.denominator not in ("mean", "max"):
            raise ValueError(f"denominator must be 'mean' or 'max', not {self.denominator!r}.")

    def _why_stopped(self) -> str:
        if len(self.picks_) == self.k:
            return "k columns were picked"
        if len(self.picks_) == self.n_features_in_:
            return f"X has only {self.n_features_in_} column(s)"
        left = self._names(~self.support_)
        return (
            f"the other {len(left):,} column(s) have no relevance, being constant, empty or unrelated to y: "
            + ", ".join(map(repr, left[:5]))
            + (" and more" if len(left) > 5 else "")
        )

    @property
    def support_(self) -> np.ndarray:
        check_is_fitted(self)
        support = np.zeros(self.n_features_in_, dtype=bool)
        support[[pick.column for pick in self.picks_]] = True
        return support

    @property
    def selected_(self) -> list[Hashable]:
        check_is_fitted(self)
        return [self.columns_[pick.column] for pick in self.picks_]

    def summary(self) -> pd.DataFrame:
        """A row per pick, indexed by name: its step, relevance, redundancy (NaN for the first) and score."""
        index = name_index(self.selected_)
        figures = np.array([pick[1:] for pick in self.picks_]).reshape(-1, 3)
        steps = pd.DataFrame(figures, index=index, columns=["relevance", "redundancy", "score"])
        steps.insert(0, "step", np.arange(1, len(steps) + 1))
        return steps

    def plot(self, ax: Any = None) -> Any:
        """Each pick's relevance in pick order, with its redundancy. Returns the Matplotlib axes."""
        from gpuboruta.mrmr.plot import plot_picks

        return plot_picks(self.summary(), ax)
