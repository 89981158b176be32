"""The subset search selector."""

from collections.abc import Callable, Hashable, Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from gpuboruta.boruta.parameters import draw_seed
from gpuboruta.core.device import choose_device, thread_count
from gpuboruta.dataset.dataset import prepare
from gpuboruta.engines.models import task_for
from gpuboruta.search import strategies
from gpuboruta.search.evaluators import by_estimator, by_function
from gpuboruta.search.folds import fix_folds
from gpuboruta.search.space import Evaluator, Limits, Space, Subset
from gpuboruta.search.tree import TreeEvaluator
from gpuboruta.table import Table, Target, as_table, read_target
from gpuboruta.table.selector import TableSelector, remember_columns

STRATEGIES = ("forward", "backward", "hill_climbing", "best_first", "exhaustive")
# One step of a backward search or a climb lists this many column positions at most.
MAX_STEP_CELLS = 4_000_000


class SubsetSearch(TableSelector):
    """Search for the subset of columns that scores best.

    A subset is scored by a cross-validated decision tree, unless `estimator` or `evaluator` is given.

    Parameters
    ----------
    strategy : "forward", "backward", "hill_climbing", "best_first" or "exhaustive".
    estimator, scoring : a scikit-learn model to cross-validate in the tree's place, and its scorer.
    evaluator : a function from a list of names to a score; higher is better. `fit` then needs no y.
    cv : a number of folds, a splitter, or any iterable of (training rows, test rows).
    min_size, max_size : bounds on the size of the result, kept columns included.
    keep : names that every subset holds.
    tol : what a column must add to the score to be worth its place. "auto" asks the built-in tree for
        more than chance would give, and is 0 for any other evaluator or with `strict`.
    floating : let a forward or backward search also step the other way.
    strict : move only for a better score, as FSelector does. Otherwise the smaller subset wins a tie.
    n_restarts : further climbs from new random subsets.
    max_backtracks : how many subsets in a row best-first expands without improving.
    max_subsets : the largest exhaustive search that is accepted.
    max_depth, min_samples_leaf : limits of the built-in tree.
    task, engine, n_jobs, random_state : as in `Boruta`.

    Attributes
    ----------
    selected_, support_, score_ : the chosen names in column order, their mask, and their score.
    trace_ : every subset that was scored, in order. `summary()` gives those that the search stood on.
    folds_, engine_, task_, scoring_, seed_, notes_ : how the run went.
    """

    def __init__(
        self,
        strategy: str = "forward",
        *,
        estimator: Any = None,
        scoring: Any = None,
        evaluator: Callable[[list[Hashable]], float] | None = None,
        cv: Any = 5,
        min_size: int = 1,
        max_size: int | None = None,
        keep: Sequence[Hashable] | None = None,
        tol: float | str = "auto",
        floating: bool = False,
        strict: bool = False,
        n_restarts: int = 4,
        max_backtracks: int = 5,
        max_subsets: int = 100_000,
        max_depth: int | None = None,
        min_samples_leaf: int | str = "auto",
        task: str = "auto",
        engine: str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.strategy = strategy
        self.estimator = estimator
        self.scoring = scoring
        self.evaluator = evaluator
        self.cv = cv
        self.min_size = min_size
        self.max_size = max_size
        self.keep = keep
        self.tol = tol
        self.floating = floating
        self.strict = strict
        self.n_restarts = n_restarts
        self.max_backtracks = max_backtracks
        self.max_subsets = max_subsets
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.task = task
        self.engine = engine
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Run the search. Rows that share a value of `groups` stay in one fold."""
        self._check_parameters()
        seed, table = draw_seed(self.random_state), as_table(X)
        limits = self._limits(table)
        self._refuse_too_much_work(limits)
        space = self._space(limits, self._evaluator(X, y, groups, table, seed))
        chosen = self._search(space, seed)

        remember_columns(self, table)
        self.support_ = np.isin(np.arange(table.n_columns), chosen)
        self.score_, self.seed_ = space.scores[chosen], seed
        self._scores, self._path, self._chosen = space.scores, space.path, chosen
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def _check_parameters(self) -> None:
        if self.strategy not in STRATEGIES:
            raise ValueError(
                f"strategy must be one of {', '.join(map(repr, STRATEGIES))}, not {self.strategy!r}."
            )
        if self.floating and self.strategy not in ("forward", "backward"):
            raise ValueError("floating=True needs strategy='forward' or 'backward'.")
        if self.evaluator is not None and not callable(self.evaluator):
            raise ValueError("evaluator must be a function of a list of names. Pass a model as estimator.")
        if self.evaluator is not None and self.estimator is not None:
            raise ValueError("Pass estimator or evaluator, not both.")
        if self.scoring is not None and self.estimator is None:
            raise ValueError("scoring needs an estimator: the built-in tree and a function have their own.")
        if self.tol != "auto" and not (isinstance(self.tol, Real) and np.isfinite(self.tol)):
            raise ValueError(f"tol must be 'auto' or a finite number, not {self.tol!r}.")
        for name, least in dict(min_size=1, n_restarts=0, max_backtracks=0, max_subsets=1).items():
            check_scalar(getattr(self, name), name, Integral, min_val=least)
        for name, unset in dict(max_size=None, max_depth=None, min_samples_leaf="auto").items():
            if getattr(self, name) != unset:
                check_scalar(getattr(self, name), name, Integral, min_val=1)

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

    def _evaluator(self, X: Any, y: Any, groups: Any, table: Table, seed: int) -> Evaluator:
        self.notes_: list[str] = []
        if self.evaluator is not None:
            self.folds_, self.engine_, self.task_, self.scoring_ = None, "function", None, "score"
            return by_function(self.evaluator, table)
        target = read_target(y, table, task_for(self.estimator, self.task))
        self.task_, self.task_note_ = target.task, target.reason
        if self.estimator is not None:
            # Unshuffled, so that a count means the folds that it means to scikit-learn.
            self.folds_ = fix_folds(self.cv, table, target, groups, shuffle_seed=None)
            self.engine_, self.scoring_ = (
                "estimator",
                self.scoring if isinstance(self.scoring, str) else "score",
            )
            return by_estimator(self.estimator, self.scoring, X, y, table, self.folds_, self.n_jobs)
        return self._tree_evaluator(table, target, groups, seed)

    def _tree_evaluator(self, table: Table, target: Target, groups: Any, seed: int) -> Evaluator:
        device = choose_device(self.engine)
        dataset = prepare(
            table,
            target,
            device.xp,
            robust_target="auto",
            # A copy of a training row is no test, but folds of the caller's making are left as they are.
            merge_duplicates="auto" if isinstance(self.cv, Integral) and groups is None else False,
            threads=thread_count(self.n_jobs),
        )
        self.folds_ = fix_folds(self.cv, table, target, groups, shuffle_seed=seed)
        evaluate = TreeEvaluator(dataset, self.folds_, self.max_depth, self.min_samples_leaf)
        self.engine_, self.engine_note_ = device.engine, device.note
        self.scoring_, self.notes_ = evaluate.scoring, dataset.notes
        return evaluate

    def _space(self, limits: Limits, evaluate: Evaluator) -> Space:
        if self.tol != "auto":
            return Space(limits, evaluate, float(self.tol), self.strict)
        if isinstance(evaluate, TreeEvaluator) and not self.strict:
            return Space(limits, evaluate, evaluate.chance_gain, strict=False, tol_is_share=True)
        return Space(limits, evaluate, 0.0, self.strict)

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
    def selected_(self) -> list[Hashable]:
        return self._names(self.get_support())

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
        """A row per subset that the search stood on: the change that led to it, its score, and if it won."""
        check_is_fitted(self)
        steps = self._describe(self._path).set_axis(pd.RangeIndex(1, len(self._path) + 1, name="step"))
        steps.insert(0, "change", list(map(self._change, [(), *self._path], self._path)))
        steps["selected"] = steps.index == self._path.index(self._chosen) + 1
        return steps[["change", "n_columns", "score", "selected", "subset"]]

    def _change(self, before: Subset, after: Subset) -> str:
        moves = [f"+ {self.columns_[column]}" for column in sorted(set(after) - set(before))]
        moves += [f"- {self.columns_[column]}" for column in sorted(set(before) - set(after))]
        return ", ".join(moves) if 0 < len(moves) <= 2 else f"start from {len(after)} column(s)"

    def plot(self, ax: Any = None) -> Any:
        """The score at each step, with the chosen subset marked. Returns the Matplotlib axes."""
        from gpuboruta.search.plot import plot_steps

        return plot_steps(self.summary(), self.scoring_, ax)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.evaluator is None
        return tags
