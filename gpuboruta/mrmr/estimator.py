"""The mRMR selector."""

import warnings
from collections.abc import Callable, Hashable
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from gpuboruta.core.device import choose_device, thread_count
from gpuboruta.core.parameters import FUNCTION, check_parameters, one_of, whole
from gpuboruta.core.progress import Progress, Verbose, pulsing, watching
from gpuboruta.core.seeds import draw_seed
from gpuboruta.dataset.structure import cluster_cautions
from gpuboruta.filters.chance import Chance, notes_on
from gpuboruta.filters.guarding import guarded_blocks
from gpuboruta.filters.scores import METHODS, name_index, read_target_for
from gpuboruta.mrmr.picking import Pick, Picker
from gpuboruta.mrmr.redundancy import Correlations
from gpuboruta.mrmr.relevance import (
    doubtful_columns,
    filter_relevance,
    forest_relevance,
    function_relevance,
    why_no_more,
)
from gpuboruta.report.presenting import Selector
from gpuboruta.report.results import Picks
from gpuboruta.table import as_table

_BEST_PICKS = 3  # of a filter score, are tested against chance. The later ones hardly ever do better


@dataclass(repr=False, eq=False)
class MRMR(Selector):
    """Pick k columns that each say much about the target and little about one another.

    The first pick is the most relevant column. Each later one has the highest relevance divided by its
    redundancy, its absolute correlation with the picks so far. Columns whose relevance could be luck
    come after those that are beyond doubt, and a copy of a pick comes after all else.

    Parameters
    ----------
    k : int, default=10
        How many columns to pick. Fewer come back, with a warning, if fewer have any relevance.
    relevance : str or callable, default="f"
        "f", "ks", "mutual_info" or another method of `filter_scores`; "forest"; or a function of X and y
        that returns a score for each column.
    denominator : {"mean", "max"}, default="mean"
        How a column's correlations with the picks make its redundancy.
    task : {"auto", "classification", "regression"}, default="auto"
        How to read y.
    engine : {"auto", "cuda", "cpu"}, default="auto"
        Where to work. "auto" takes a GPU if one works.
    n_jobs : int or None, default=-1
        Threads on the CPU; -1 is all cores.
    verbose : bool, "auto" or callable, default="auto"
        True shows a progress bar, and "auto" shows one on long interactive runs. A function is called
        as the work goes on, and cancels it by raising an exception.
    random_state : int or generator, optional
        Seeds the forest. Nothing else is random.

    Attributes
    ----------
    selected_ : list
        The names, in pick order. `transform` keeps the table's own order.
    support_, relevance_ : ndarray of shape (n_columns,)
        Whether each column was picked, and its relevance.
    chance_ : float
        The p-value that some column unrelated to the target would have done as well as the best pick,
        allowing for the number of columns. Over 0.05, `notes_` says that the picks do not beat chance.
    engine_, task_, stop_reason_, notes_, seed_
        As in `Boruta`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from gpuboruta import MRMR
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> MRMR(k=2).fit(X, y).selected_
    ['bmi', 's5']
    """

    k: int = 10
    _: KW_ONLY
    relevance: str | Callable[[Any, Any], Any] = "f"
    denominator: str = "mean"
    task: str = "auto"
    engine: str = "auto"
    n_jobs: int | None = -1
    verbose: Verbose = "auto"
    random_state: Any = None
    chance_ = np.nan  # for pickles of releases that did not measure it

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Pick the columns.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Any container that `Boruta` takes.
        y : vector of shape (n_rows,)
            The target.
        sample_weight : vector of shape (n_rows,), optional
            Each row's weight, in relevance and in redundancy. Rows of weight zero are left out.
        groups : vector of shape (n_rows,), optional
            Rows that share a value, such as one patient's, are treated as dependent.

        Returns
        -------
        MRMR
            This selector, fitted.
        """
        # chi2 grows with a text column's number of levels, so an identifier would win.
        known = one_of(*(method for method in METHODS if method != "chi2"), "forest")
        check_parameters(
            vars(self), k=whole(1), relevance=known | FUNCTION, denominator=one_of("mean", "max")
        )
        seed, device, table = draw_seed(self.random_state), choose_device(self.engine), as_table(X)
        method = self.relevance if isinstance(self.relevance, str) and self.relevance in METHODS else "f"
        target = read_target_for(method, y, table, self.task)
        if method == "mutual_info" and sample_weight is not None:
            raise ValueError(
                "'mutual_info' takes no sample_weight. 'distance_correlation' does, and sees as much."
            )
        with (
            watching(self.verbose, "MRMR", "pick", self.k) as watcher,
            pulsing(watcher, Progress(0, "scoring the columns")) as show,
        ):
            blocks = guarded_blocks(
                table, target, device.xp, thread_count(self.n_jobs), sample_weight, groups
            )
            chance = Chance(table, blocks.sample)
            if self.relevance == method:
                relevance, doubtful = filter_relevance(blocks, method, chance)
            else:
                if callable(self.relevance):
                    relevance = function_relevance(
                        self.relevance, X, y, table, sample_weight=sample_weight, groups=groups
                    )
                else:
                    relevance = forest_relevance(blocks, seed)
                doubtful = doubtful_columns(relevance, chance, sees_interactions=True)
            found: list[Pick] = []
            redundancy = Correlations(blocks, self.k)
            picker = Picker(relevance, redundancy, self.denominator, True, blocks.block_width, doubtful)
            for pick in islice(picker, self.k):
                found.append(pick)
                show(Progress(len(found), f"{len(found):,} picked"))
            columns, jointly = [pick.column for pick in found], self.relevance != method
            self.chance_ = chance.of(columns if jointly else columns[:_BEST_PICKS], jointly)

        notes = [*cluster_cautions(table, target, groups), *blocks.sample.notes, *notes_on(self.chance_)]
        self._remember(table, target, device, seed, notes, "")
        self.picks_, self.relevance_ = found, relevance
        self.stop_reason_ = "k columns were picked"
        if len(found) < self.k:
            self.stop_reason_ = why_no_more(self._names(~self.support_), table.n_columns)
            warnings.warn(f"MRMR picked {len(found)} of k={self.k}: {self.stop_reason_}.", stacklevel=2)
        return self

    @property
    def support_(self) -> np.ndarray:
        check_is_fitted(self)
        support = np.zeros(self.n_features_in_, dtype=bool)
        support[[pick.column for pick in self.picks_]] = True
        return support

    @property
    def selected_(self) -> list[Hashable]:
        """The names of the picks, in pick order."""
        check_is_fitted(self)
        return [self.columns_[pick.column] for pick in self.picks_]

    def summary(self) -> pd.DataFrame:
        """Tabulate the picks.

        Returns
        -------
        pandas.DataFrame
            A row per pick, indexed by name: its step, relevance, redundancy (NaN for the first) and score.
        """
        index = name_index(self.selected_)
        figures = np.array([pick[1:] for pick in self.picks_]).reshape(-1, 3)
        steps = pd.DataFrame(figures, index=index, columns=["relevance", "redundancy", "score"])
        steps.insert(0, "step", np.arange(1, len(steps) + 1))
        return steps

    def plain_result(self) -> Picks:
        """The result as plain data, from which plots and reports are made."""
        return Picks(**self._facts(), chance=self.chance_, relevance=self.relevance_)

    def plot(self, ax: Any = None) -> Any:
        """Draw each pick's relevance in pick order, with its redundancy.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The plot.
        """
        from gpuboruta.mrmr.plot import plot_picks

        return plot_picks(self.summary(), self.columns_, ax)
