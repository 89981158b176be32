"""The subset search selector."""

import copy
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gpuboruta.core.device import Device, choose_device, thread_count
from gpuboruta.core.parameters import AUTO, NONE, check_parameters, number, one_of, whole
from gpuboruta.core.progress import Progress, Verbose, Watcher, pulsing, watching
from gpuboruta.core.seeds import draw_seed
from gpuboruta.dataset.dataset import prepare
from gpuboruta.dataset.preparation import Vectors
from gpuboruta.dataset.structure import cluster_cautions
from gpuboruta.engines.models import library, task_for
from gpuboruta.filters.chance import Chance, notes_on
from gpuboruta.filters.sample import Sample, read_sample
from gpuboruta.report.presenting import Selector
from gpuboruta.report.results import Search
from gpuboruta.search import strategies
from gpuboruta.search.evaluators import by_estimator, by_function
from gpuboruta.search.folds import Folds, fix_folds, within
from gpuboruta.search.routing import Routed, route, router_of
from gpuboruta.search.space import Evaluator, Limits, Space, Subset
from gpuboruta.search.tree import TreeEvaluator, chance_gains
from gpuboruta.table import (
    SurvivalTarget,
    Table,
    Target,
    as_table,
    move,
    read_groups,
    read_target,
    read_weights,
)
from gpuboruta.table.survival import structured

STRATEGIES = ("forward", "backward", "hill_climbing", "best_first", "exhaustive")
# One step of a backward search or a climb lists this many column positions at most.
MAX_STEP_CELLS = 4_000_000


class _Judge(NamedTuple):
    evaluate: Evaluator
    engine: Device
    scoring: str
    folds: Folds | None
    sample: Sample | None
    chance_gains: list[float] | None = None


@dataclass(repr=False, eq=False)
class SubsetSearch(Selector):
    """Search for the subset of columns that scores best.

    A subset is scored by a cross-validated decision tree, unless `estimator` or `evaluator` is given.

    Parameters
    ----------
    strategy : {"forward", "backward", "hill_climbing", "best_first", "exhaustive"}, default="forward"
        How to move among subsets.
    estimator : scikit-learn model, optional
        A model to cross-validate in the tree's place.
    scoring : str or callable, optional
        That model's scorer, as in scikit-learn.
    evaluator : callable, optional
        A function from a list of names to a score; higher is better. `fit` then needs no y.
    cv : int, splitter or iterable, default=5
        A number of folds, a splitter, or pairs of training rows and test rows.
    min_size : int, default=1
        The fewest columns in the result, kept ones included.
    max_size : int, optional
        The most columns in the result, kept ones included.
    keep : list, optional
        Names that every subset holds.
    tol : float or "auto", default="auto"
        What a column must add to the score to be worth its place. "auto" asks the built-in tree for
        more than chance would give, and is 0 for any other evaluator or with `strict`.
    floating : bool, default=False
        Whether a forward or backward search may also step the other way.
    strict : bool, default=False
        Whether to move only for a better score, as FSelector does. Otherwise the smaller subset wins a tie.
    n_restarts : int, default=4
        Further climbs from new random subsets.
    max_backtracks : int, default=5
        How many subsets in a row best-first expands without improving.
    max_subsets : int, default=100_000
        The largest exhaustive search that is accepted.
    max_depth : int, optional
        The deepest that the built-in tree grows.
    min_samples_leaf : int or "auto", default="auto"
        The fewest rows in its leaves. "auto" is half the square root of the row count.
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
        The seed of the folds and the climbs.

    Attributes
    ----------
    selected_ : list
        The chosen names, in column order.
    support_ : ndarray of shape (n_columns,)
        Whether each column is chosen.
    score_, scoring_ : float and str
        The chosen subset's score, and what that score is.
    chance_ : float
        The p-value that some columns unrelated to the target would have done as well as the best of the
        chosen ones, allowing for the number of columns. Over 0.05, `notes_` says that they do not beat
        chance. NaN with an `evaluator`.
    trace_ : pandas.DataFrame
        Every subset that was scored, in order. `summary()` gives those that the search stood on.
    folds_ : list
        Each fold's training rows and test rows.
    engine_, task_, stop_reason_, notes_, seed_
        As in `Boruta`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from gpuboruta import SubsetSearch
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> SubsetSearch(max_size=2, random_state=0).fit(X, y).selected_
    ['bmi', 's5']
    """

    strategy: str = "forward"
    _: KW_ONLY
    estimator: Any = None
    scoring: Any = None
    evaluator: Callable[[list[Hashable]], float] | None = None
    cv: Any = 5
    min_size: int = 1
    max_size: int | None = None
    keep: Sequence[Hashable] | None = None
    tol: float | str = "auto"
    floating: bool = False
    strict: bool = False
    n_restarts: int = 4
    max_backtracks: int = 5
    max_subsets: int = 100_000
    max_depth: int | None = None
    min_samples_leaf: int | str = "auto"
    task: str = "auto"
    engine: str = "auto"
    n_jobs: int | None = -1
    verbose: Verbose = "auto"
    random_state: Any = None
    chance_ = np.nan  # for pickles of releases that did not measure it

    def fit(
        self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None, **metadata: Any
    ) -> Self:
        """Run the search.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Any container that `Boruta` takes.
        y : vector of shape (n_rows,)
            The target. An `evaluator` needs none.
        groups : vector of shape (n_rows,), optional
            Rows that share a value stay in one fold.
        sample_weight : vector of shape (n_rows,), optional
            Each row's weight, in fitting and in scoring. Rows of weight zero are left out.
        **metadata : dict
            With scikit-learn's metadata routing on, whatever the estimator, scorer or splitter requests.

        Returns
        -------
        SubsetSearch
            This selector, fitted.
        """
        self._check_parameters()
        seed, table = draw_seed(self.random_state), as_table(X)
        limits = self._limits(table)
        self._refuse_too_much_work(limits)
        target = None if self.evaluator else read_target(y, table, task_for(self.estimator, self.task))
        routed = route(self, sample_weight, groups, metadata)
        with (
            watching(self.verbose, "SubsetSearch", "subset", None) as watcher,
            pulsing(watcher, Progress(0, "reading the table")) as show,
        ):
            judge = self._judge(X, Vectors(y, sample_weight, groups), routed, table, target, seed)
            space = self._space(limits, judge, show)
            chosen = self._search(space, seed)
            chance, notes = np.nan, []
            if judge.sample is not None:
                chance = Chance(table, judge.sample).of(chosen, jointly=True)
                notes = [*judge.sample.notes, *notes_on(chance)]

        notes = [*cluster_cautions(table, target, groups), *notes]
        self._remember(table, target, judge.engine, seed, notes, space.stop_reason)
        self.chance_ = chance
        self.support_ = np.isin(np.arange(table.n_columns), chosen)
        self.score_, self.scoring_, self.folds_ = space.scores[chosen], judge.scoring, judge.folds
        self._scores, self._path, self._chosen = space.scores, space.path, chosen
        return self

    def _check_parameters(self) -> None:
        check_parameters(
            vars(self),
            strategy=one_of(*STRATEGIES),
            tol=AUTO | number(np.isfinite, "a finite number"),
            min_samples_leaf=AUTO | whole(1),
            **dict.fromkeys(("min_size", "max_subsets"), whole(1)),
            **dict.fromkeys(("n_restarts", "max_backtracks"), whole(0)),
            **dict.fromkeys(("max_size", "max_depth"), NONE | whole(1)),
        )
        if self.floating and self.strategy not in ("forward", "backward"):
            raise ValueError("floating=True needs strategy='forward' or 'backward'.")
        if self.evaluator is not None and not callable(self.evaluator):
            raise ValueError("evaluator must be a function of a list of names. Pass a model as estimator.")
        if self.evaluator is not None and self.estimator is not None:
            raise ValueError("Pass estimator or evaluator, not both.")
        if self.scoring is not None and self.estimator is None:
            raise ValueError("scoring needs an estimator: the built-in tree and a function have their own.")

    def _limits(self, table: Table) -> Limits:
        names = [] if self.keep is None else [self.keep] if isinstance(self.keep, str) else list(self.keep)
        positions = {name: column for column, name in enumerate(table.names)}
        if unknown := [name for name in names if name not in positions]:
            raise ValueError(f"keep names columns that X does not have: {unknown}.")
        kept = tuple(sorted({positions[name] for name in names}))
        min_size = max(int(self.min_size), len(kept))
        max_size = int(min(self.max_size or table.n_columns, table.n_columns))
        if min_size > max_size:
            raise ValueError(
                f"min_size and keep ask for at least {min_size} columns, but max_size and the "
                f"{table.n_columns} feature(s) of X allow {max_size}."
            )
        return Limits(table.n_columns, kept, min_size, max_size)

    def _refuse_too_much_work(self, limits: Limits) -> None:
        if self.strategy == "exhaustive":
            strategies.refuse_too_many_subsets(limits, self.max_subsets)
        size = {"backward": limits.n_columns, "hill_climbing": limits.max_size}.get(self.strategy, 0)
        if size * limits.n_columns > MAX_STEP_CELLS:
            raise ValueError(
                f"A {self.strategy} search would score {limits.n_columns:,} subsets of up to {size:,} "
                f"columns at each step, and the limit on that product is {MAX_STEP_CELLS:,}. "
                "Use strategy='forward', or narrow the table first with Boruta or MRMR."
            )

    def _judge(
        self, X: Any, vectors: Vectors, routed: Routed, table: Table, target: Target | None, seed: int
    ) -> _Judge:
        y, sample_weight, groups = vectors.y, vectors.sample_weight, vectors.groups
        if target is None:
            if sample_weight is not None:
                raise ValueError("An evaluator function is given no rows, so it takes no sample_weight.")
            return _Judge(
                by_function(self.evaluator, table), Device("function", "as given"), "score", None, None
            )
        if self.estimator is not None:
            # Its notes are dropped: they hold for the test of chance, while the model gets y as it is.
            sample = replace(read_sample(table, target, sample_weight, groups), notes=[])
            # Unshuffled, so that a count means the folds that it means to scikit-learn.
            folds = within(fix_folds(self.cv, table, target, groups, None, routed.split), sample.rows)
            if isinstance(target, SurvivalTarget):  # as in Boruta
                is_survival_model = library(self.estimator) == "sksurv"
                y = structured(target.times, target.events) if is_survival_model else target.values
            evaluate = by_estimator(self.estimator, self.scoring, X, y, table, folds, routed, self.n_jobs)
            scoring = self.scoring if isinstance(self.scoring, str) else "score"
            return _Judge(evaluate, Device("estimator", "as given"), scoring, folds, sample)
        device = choose_device(self.engine)
        dataset = prepare(
            table,
            target,
            device.xp,
            weights=read_weights(sample_weight, table),
            robust_target="auto",
            # A copy of a training row is no test, but folds of the caller's making are left as they are.
            merge_duplicates="auto" if isinstance(self.cv, Integral) and groups is None else False,
            threads=thread_count(self.n_jobs),
        )
        labels = read_groups(groups, table)
        if labels is not None:
            labels = move(labels, device.xp)[slice(None) if dataset.rows is None else dataset.rows]
        sample = replace(
            Sample.of(dataset.target, dataset.weights, labels, dataset.rows), notes=dataset.notes
        )
        folds = within(fix_folds(self.cv, table, target, groups, seed, routed.split), dataset.rows)
        tree = TreeEvaluator(dataset, folds, self.max_depth, self.min_samples_leaf)
        return _Judge(tree, device, tree.scoring, folds, sample, chance_gains(dataset, sample))

    def _space(self, limits: Limits, judge: _Judge, show: Watcher) -> Space:
        if self.tol != "auto":
            return Space(limits, judge.evaluate, float(self.tol), self.strict, show=show)
        return Space(
            limits, judge.evaluate, 0.0, self.strict, None if self.strict else judge.chance_gains, show
        )

    def _search(self, space: Space, seed: int) -> Subset:
        match self.strategy:
            case "forward":
                return strategies.forward(space, self.floating)
            case "backward":
                return strategies.backward(space, self.floating)
            case "hill_climbing":
                return strategies.hill_climbing(space, self.n_restarts, np.random.default_rng(seed))
            case "best_first":
                return strategies.best_first(space, self.max_backtracks)
            case _:
                return strategies.exhaustive(space)

    @property
    def trace_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return self._describe(list(self._scores))

    def _describe(self, subsets: list[Subset]) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "subset": [tuple(self.columns_[column] for column in subset) for subset in subsets],
                "n_columns": [len(subset) for subset in subsets],
                "score": [self._scores[subset] for subset in subsets],
            }
        )

    def summary(self) -> pd.DataFrame:
        """Tabulate the search's path.

        Returns
        -------
        pandas.DataFrame
            A row per subset that the search stood on: the change that led to it, its score, and if it won.
        """
        check_is_fitted(self)
        steps = self._describe(self._path).set_axis(pd.RangeIndex(1, len(self._path) + 1, name="step"))
        steps.insert(0, "change", list(map(self._change, [(), *self._path], self._path)))
        steps["selected"] = steps.index == self._path.index(self._chosen) + 1
        return steps[["change", "n_columns", "score", "selected", "subset"]]

    def _change(self, before: Subset, after: Subset) -> str:
        moves = [f"+ {self.columns_[column]}" for column in sorted(set(after) - set(before))]
        moves += [f"- {self.columns_[column]}" for column in sorted(set(before) - set(after))]
        return ", ".join(moves) if 0 < len(moves) <= 2 else f"start from {len(after)} column(s)"

    def plain_result(self) -> Search:
        """The result as plain data, from which plots and reports are made."""
        return Search(**self._facts(), chance=self.chance_, scoring=self.scoring_)

    def plot(self, ax: Any = None) -> Any:
        """Draw the score at each step, with the chosen subset marked.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The plot.
        """
        from gpuboruta.search.plot import plot_steps

        return plot_steps(self.summary(), self.columns_, self.scoring_, ax)

    def get_metadata_routing(self) -> Any:
        """Say what the search, its splitter, its estimator and its scorer take.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRouter
            For scikit-learn's metadata routing.
        """
        return router_of(self, copy.deepcopy(super().get_metadata_routing()))

    def __getstate__(self) -> dict[str, Any]:
        """A generator cannot be pickled, so its folds stand in for it."""
        if isinstance(self.cv, Iterator) and (unread := list(self.cv)):
            self.cv = unread  # reading it here must not cost the caller a fit
        state = dict(super().__getstate__())
        return state | {"cv": state.get("folds_") or []} if isinstance(self.cv, Iterator) else state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.evaluator is None
        return tags
