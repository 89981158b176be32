"""mrmr-selection's two functions, with its arguments and its picks."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from gpuboruta.core.device import choose_device, require_memory, thread_count
from gpuboruta.core.parameters import FUNCTION, check_parameters, one_of, whole
from gpuboruta.filters.blocks import Blocks
from gpuboruta.filters.sample import Sample
from gpuboruta.filters.scores import read_target_for, score_columns
from gpuboruta.mrmr.encodings import encode_on_all_rows
from gpuboruta.mrmr.picking import FLOOR, Favourites, Picker, Redundancy
from gpuboruta.mrmr.redundancy import Correlations
from gpuboruta.mrmr.relevance import read_relevance, why_no_more
from gpuboruta.table import ClassTarget, as_table, on_host, to_host

Picks = list[Hashable] | tuple[list[Hashable], pd.Series, pd.DataFrame]


def _function_for(task: str, name: str) -> Callable[..., Picks]:
    def select(
        X: Any,
        y: Any,
        K: int,
        relevance: str | Callable[..., Any] = "f",
        redundancy: str | Callable[..., Any] = "c",
        denominator: str | Callable[..., Any] = "mean",
        cat_features: Sequence[Hashable] | None = None,
        cat_encoding: str = "leave_one_out",
        only_same_domain: bool = False,
        return_scores: bool = False,
        n_jobs: int | None = -1,
        show_progress: bool = True,
        *,
        engine: str = "auto",
    ) -> Picks:
        """Pick up to K columns, as mrmr-selection's function of this name does.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Any container that `Boruta` takes.
        y : vector of shape (n_rows,)
            The target.
        K : int
            How many columns to pick.
        relevance : {"f", "ks", "rf", "mutual_info"} or callable, default="f"
            "ks" is for classes only. A function is given X and y.
        redundancy : "c" or callable, default="c"
            "c" is correlation. A function is given target_column, features and X.
        denominator : {"mean", "max"} or callable, default="mean"
            A function is given one column's redundancies.
        cat_features : list, optional
            Columns to encode against y on all rows. Other text columns are encoded out of fold.
        cat_encoding : {"leave_one_out", "james_stein", "target"}, default="leave_one_out"
            How to encode them.
        only_same_domain : bool, default=False
            Whether to compare only names that agree up to their first underscore.
        return_scores : bool, default=False
            Whether to return the scores too.
        n_jobs : int or None, default=-1
            Threads on the CPU; -1 is all cores.
        show_progress : bool, default=True
            Whether to show a progress bar.
        engine : {"auto", "cuda", "cpu"}, default="auto"
            Where to work. "auto" takes a GPU if one works.

        Returns
        -------
        list or tuple
            The names in pick order. With `return_scores`, a tuple of those, the candidates' relevance,
            and their table of redundancies.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from gpuboruta import mrmr_regression
        >>> mrmr_regression(*load_diabetes(return_X_y=True, as_frame=True), K=2, show_progress=False)
        ['bmi', 's5']
        """
        check_parameters(
            locals(),
            K=whole(0),
            relevance=one_of("f", "ks", "rf", "mutual_info") | FUNCTION,
            redundancy=one_of("c") | FUNCTION,
            denominator=one_of("mean", "max") | FUNCTION,
        )
        table = as_table(X)
        target = read_target_for("ks" if relevance == "ks" else "f", y, table, task)
        if cat_features is not None and len(cat_features):
            X = encode_on_all_rows(table, target, cat_features, cat_encoding)
            table = as_table(X)
        blocks = Blocks(
            table, Sample.of(target, None, None, None), choose_device(engine).xp, thread_count(n_jobs)
        )
        if callable(relevance):
            relevances = read_relevance(relevance(X=X, y=y), table)
        elif relevance == "rf":
            relevances = _forest_importances(blocks)
        else:
            relevances = score_columns(blocks, relevance, mark_down=False)

        names = table.names
        candidates = np.flatnonzero(relevances > 0)
        measure = _by_function(redundancy, X, names) if callable(redundancy) else Correlations(blocks, K)
        if return_scores or only_same_domain or callable(redundancy) or callable(denominator):
            steps = _FullSteps(measure, denominator, names, only_same_domain)
            if return_scores:
                steps.keep_table(candidates)
            picks = Picker(relevances, steps.redundancy, steps.denominator, copies_last=False)
        else:
            picks = Picker(
                relevances, measure, denominator, copies_last=False, few_columns=blocks.block_width
            )
        shown = tqdm(islice(picks, K), total=min(K, len(candidates)), disable=not show_progress)
        selected = [names[pick.column] for pick in shown]
        if len(selected) < K:
            reason = why_no_more([names[column] for column in np.flatnonzero(relevances <= 0)], len(names))
            warnings.warn(f"{name} picked {len(selected)} of K={K}: {reason}.", stacklevel=2)
        if not return_scores:
            return selected
        index = pd.Index([names[column] for column in candidates])
        redundancies = pd.DataFrame(steps.table, index=index, columns=index, copy=False)
        return selected, pd.Series(relevances[candidates], index=index), redundancies

    select.__name__ = select.__qualname__ = name
    return select


mrmr_classif = _function_for("classification", "mrmr_classif")
mrmr_regression = _function_for("regression", "mrmr_regression")


def _forest_importances(blocks: Blocks) -> np.ndarray:
    """scikit-learn's forest with mrmr-selection's settings: no other would give its picks."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    X = to_host(blocks.read(np.arange(blocks.table.n_columns))).T
    forest = RandomForestClassifier if isinstance(blocks.target, ClassTarget) else RandomForestRegressor
    X = np.where(np.isnan(X), np.nanmin(X) - 1, X)
    fitted = forest(max_depth=5, random_state=0, n_jobs=blocks.threads).fit(X, to_host(blocks.target.values))
    return fitted.feature_importances_


def _by_function(function: Callable[..., Any], X: Any, names: list[Hashable]) -> Redundancy:
    def measure(columns: np.ndarray, picks: np.ndarray, favourites: Favourites) -> np.ndarray:
        features = [names[column] for column in columns]
        returned = on_host(function(target_column=names[picks[0]], features=features, X=X))
        return pd.Series(returned, index=features).astype(float).fillna(FLOOR).abs().to_numpy()[:, None]

    return measure


class _FullSteps:
    """Compares every candidate with each pick, for the options that can see or change those figures."""

    def __init__(self, measure: Redundancy, combine: Any, names: list[Hashable], by_domain: bool) -> None:
        self._measure, self._combine = measure, combine
        self._domains = np.array([str(name).partition("_")[0] if by_domain else "" for name in names])
        self._n_picks = self._n_counted = 0
        self.table: np.ndarray | None = None

    def keep_table(self, candidates: np.ndarray) -> None:
        require_memory(
            8 * len(candidates) ** 2,
            np,
            f"The table of redundancies of {len(candidates):,} columns",
            "Leave out return_scores, or use MRMR(...).summary().",
        )
        self._candidates, self.table = candidates, np.full((len(candidates), len(candidates)), FLOOR)

    def redundancy(self, columns: np.ndarray, picks: np.ndarray, favourites: Favourites) -> np.ndarray:
        redundancies = np.full((len(columns), 1), FLOOR)
        related = self._domains[columns] == self._domains[picks[0]]
        self._n_picks += 1
        # As in mrmr-selection, a pick with no relative left leaves the denominators as they were.
        if related.any():
            redundancies[related] = self._measure(columns[related], picks, favourites).clip(min=FLOOR)
            self._n_counted = self._n_picks
        if self.table is not None:
            rows, column = (np.searchsorted(self._candidates, at) for at in (columns, picks[0]))
            self.table[rows, column] = redundancies[:, 0]
        return redundancies

    def denominator(self, history: np.ndarray) -> np.ndarray:
        counted = history[:, : max(1, self._n_counted)]
        if callable(self._combine):
            return pd.DataFrame(counted).apply(self._combine, axis=1).to_numpy(dtype=float)
        return counted.mean(axis=1) if self._combine == "mean" else counted.max(axis=1)
