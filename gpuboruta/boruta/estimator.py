"""The Boruta selector."""

import copy
import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np

from gpuboruta.boruta.checkpoint import load, saving
from gpuboruta.boruta.history import CONFIRMED, REJECTED, TENTATIVE
from gpuboruta.boruta.loop import run_rounds, with_shadows
from gpuboruta.boruta.plan import Plan
from gpuboruta.boruta.rounds_selector import RoundsSelector
from gpuboruta.boruta.rule import Rule
from gpuboruta.boruta.run import OtherData, Run
from gpuboruta.core.device import Device
from gpuboruta.core.notes import Caution
from gpuboruta.core.parameters import NONE, check_parameters, whole
from gpuboruta.core.progress import Verbose, watching
from gpuboruta.core.seeds import draw_seed
from gpuboruta.dataset.first_release import OUTDATED, FirstPreparation
from gpuboruta.dataset.overview import Overview
from gpuboruta.dataset.preparation import Vectors
from gpuboruta.engines.request import Site


@dataclass(repr=False, eq=False)
class Boruta(RoundsSelector):
    """Find every column that helps to explain a target.

    Each round fits a forest on the columns and on shuffled copies of them, the shadows. A column is
    confirmed if it beats the best shadow, and if a check of its luck keeps the share of false
    confirmations under `fdr`.

    Parameters
    ----------
    n_estimators : int or "auto", default="auto"
        The trees in each round. "auto" is 500 fully grown ones up to 5,000 rows. On taller tables it is
        fewer, down to 150, and a node with under a 500th of the rows does not split.
    max_iter : int or "auto", default="auto"
        The most rounds. Columns still undecided then are tentative. "auto" is 24 at the default `alpha`,
        and 99 without the luck check.
    alpha : float, default=0.01
        The level of the test on a column's hits: a lower one takes more rounds before any verdict. It
        is no false-positive rate; `fdr` is.
    fdr : float or None, default=0.1
        The false discovery rate: the share of confirmed columns that may be luck, on average. None skips
        the luck check, and decides by R's rule.
    engine : {"auto", "cuda", "cpu", "cuml"}, default="auto"
        Which forest to grow. "auto" is "cuda" where a GPU works, and "cpu" elsewhere.
    estimator : scikit-learn model, optional
        A model to fit in place of the forest. It is cloned, and its own settings win.
    importance : {"auto", "permutation", "impurity", "shap"} or callable, default="auto"
        How a column is scored. "auto" is "permutation" for the native forest, and otherwise the model's
        own measure. "shap" and a function need an `estimator`.
    shadows : {"auto", "classic"} or int, default="auto"
        The fewest shadows in a round. "classic" is R's one for each column still in play. "auto" is the
        same, but keeps one for every column where rows are in groups or in time order.
    balance_classes : bool or "auto", default="auto"
        Whether rare classes count as much as common ones. False is R's misclassification rate.
    task : {"auto", "classification", "regression", "survival"}, default="auto"
        How to read y.
    robust_target : bool or "auto", default="auto"
        Whether to rank a regression target. "auto" does when a few rows hold most of its variance.
    merge_duplicates : bool or "auto", default="auto"
        Whether to turn copies of a row into weights. "auto" does where they cannot be chance.
    keep_tentative : bool, default=False
        Whether `support_`, `selected_` and `transform` include tentative columns.
    imputer : MultipleImputer, optional
        Gives each round another imputation. Missing values need none.
    time_ordered : bool, default=False
        Whether the rows are in time order. Trees then draw blocks of them, and shadows are shifted.
    warm_start : bool, default=False
        Whether to continue the previous fit on the same data, up to a higher `max_iter`.
    checkpoint : str or path, optional
        A file that saves the run as it goes, and from which a later fit resumes.
    max_depth : int, optional
        The deepest that a tree grows.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        How many of the columns and shadows a node tries: a count, a share, or None for all.
    max_samples : int or float, optional
        The rows that a tree draws: a count or a share. By default, as many as there are.
    n_jobs : int or None, default=-1
        CPU threads; -1 is all cores. The result does not depend on it.
    verbose : bool, "auto" or callable, default="auto"
        True shows a progress bar, and "auto" shows one on long interactive runs. A function is given
        the history after each round, and cancels the fit by raising an exception.
    random_state : int or generator, optional
        The seed. One seed gives one result on "cuda", "cpu" and a cluster.

    Attributes
    ----------
    confirmed_, tentative_, rejected_, selected_ : list
        Names, in column order. An array's columns are "x0", "x1" and so on.
    support_ : ndarray of shape (n_columns,)
        Whether each column is selected.
    ranking_ : ndarray of shape (n_columns,)
        Each column's rank from 1: confirmed, tentative, then rejected, each by median importance.
    history_ : History
        Each round's `importances`, and the shadows' `shadow_min`, `shadow_mean` and `shadow_max`.
    n_iter_, n_estimators_ : int
        The rounds that ran, and the trees in each.
    engine_, task_, stop_reason_ : str
        What ran, how y was read, and why the run ended.
    notes_ : list of str
        What was done to the data, and what to beware of.
    seed_ : int
        Repeats the run when passed as `random_state`.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from gpuboruta import Boruta
    >>> X, y = make_friedman1(300, n_features=8, random_state=0)
    >>> Boruta(random_state=0).fit(X, y).confirmed_
    ['x0', 'x1', 'x2', 'x3', 'x4']
    """

    n_estimators: int | str = "auto"
    max_iter: int | str = "auto"
    alpha: float = 0.01
    _: KW_ONLY
    fdr: float | None = 0.1
    engine: str = "auto"
    estimator: Any = None
    importance: Any = "auto"
    shadows: int | str = "auto"
    balance_classes: bool | str = "auto"
    task: str = "auto"
    robust_target: bool | str = "auto"
    merge_duplicates: bool | str = "auto"
    keep_tentative: bool = False
    imputer: Any = None
    time_ordered: bool = False
    warm_start: bool = False
    checkpoint: str | os.PathLike[str] | None = None
    max_depth: int | None = None
    max_features: int | float | str | None = "sqrt"
    max_samples: int | float | None = None
    n_jobs: int | None = -1
    verbose: Verbose = "auto"
    random_state: Any = None

    @classmethod
    def classic(cls, **parameters: Any) -> Self:
        """Make a selector that behaves as R Boruta does.

        Parameters
        ----------
        **parameters : dict
            Any of Boruta's own.

        Returns
        -------
        Boruta
            With every default that differs from R's set R's way.
        """
        as_in_r = dict(
            n_estimators=500,
            fdr=None,
            shadows="classic",
            balance_classes=False,
            robust_target=False,
            merge_duplicates=False,
        )
        return cls(**{**as_in_r, **parameters})

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        client: Any = None,
        adjust_for: Any = None,
    ) -> Self:
        """Decide each column of X.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            NumPy, pandas, Polars, PyArrow, CuPy, cuDF, SciPy sparse or Dask. Text, dates and gaps need
            no preparation.
        y : vector of shape (n_rows,)
            The target: classes, numbers, or scikit-survival's structured array of events and times. With
            `task="survival"`, also two columns, of which the event is the one of 0 and 1 or of booleans.
        sample_weight : vector of shape (n_rows,), optional
            Each row's weight. Rows of weight zero are left out.
        groups : vector of shape (n_rows,), optional
            Rows that share a value, such as one patient's, are treated as dependent. With
            `time_ordered`, each group's rows are in time order.
        client : distributed.Client, optional
            Its workers grow the trees.
        adjust_for : table of shape (n_rows, n_covariates), optional
            Covariates, such as batch, age or sex. A column is then judged by what it adds to them.

        Returns
        -------
        Boruta
            This selector, fitted.
        """
        plan, vectors = Plan.of(self), Vectors(y, sample_weight, groups, adjust_for)
        with self._site_and_run(plan, X, vectors, client) as (site, run):
            rule, varying = plan.rule(site), site.overview.varying
            engine, most = site.engine(run.seed, run.trees), plan.most_rounds(rule)
            run.history = with_shadows(engine, rule, run.history, varying, run.seed)
            bar = watching(self.verbose, f"Boruta on {engine.name}", "round", most, len(run.history))
            try:
                with saving(run, self.checkpoint) as save, bar as show:
                    for history in run_rounds(engine, rule, run.history, varying, run.seed, most):
                        run.history = history
                        save()
                        show(history)
            except KeyboardInterrupt:
                # Raised on, so that a script does not carry on with half an answer.
                self._keep(run, rule, site, engine.name, interrupted=True)
                raise
        self._keep(run, rule, site, engine.name, interrupted=False)
        return self

    @contextmanager
    def _site_and_run(self, plan: Plan, X: Any, vectors: Vectors, client: Any) -> Iterator[tuple[Site, Run]]:
        """With the table prepared as it was when the run began."""
        for preparation in [plan.preparation, *FirstPreparation.candidates(plan.preparation)]:
            with replace(plan, preparation=preparation).site(X, vectors, client) as site:
                try:
                    run = self._run_to_continue(plan, site.overview)
                except OtherData as error:
                    refusal = str(error)
                    continue
                if preparation is not plan.preparation:
                    site.overview.notes.append(OUTDATED)
                yield site, run
                return
        raise ValueError(refusal)

    def _keep(self, run: Run, rule: Rule, site: Site, engine: str, interrupted: bool) -> None:
        history, needed = rule.concluded(run.history), rule.first_verdict(site.table.n_columns)
        notes = list(site.overview.notes)
        stop_reason = "max_iter was reached" if history.count(TENTATIVE) else "every column was decided"
        if interrupted:
            stop_reason = "it was interrupted"
        elif history.count(TENTATIVE) and len(history) < needed:
            notes.append(Caution(f"max_iter={len(history)} is too low for any verdict: use {needed} or more"))
        ran_on = Device(engine, site.device.note)
        self._remember(site.table, site.target, ran_on, run.seed, notes, stop_reason)
        self._run, self.history_, self.n_estimators_ = run, history, run.trees.n_estimators

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A classic selector that was pickled before `fdr` existed stays classic."""
        super().__setstate__({"fdr": None} | state if state["shadows"] == "classic" else state)

    def _run_to_continue(self, plan: Plan, overview: Overview) -> Run:
        parameters = self.get_params()
        run = Run.start(overview, parameters, draw_seed(self.random_state), plan.trees(overview))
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

    @property
    def confirmed_(self) -> list[Hashable]:
        return self._names(self._history.verdicts == CONFIRMED)

    @property
    def tentative_(self) -> list[Hashable]:
        return self._names(self._history.verdicts == TENTATIVE)

    @property
    def rejected_(self) -> list[Hashable]:
        return self._names(self._history.verdicts == REJECTED)

    @property
    def support_(self) -> np.ndarray:
        return self._history.verdicts >= (TENTATIVE if self.keep_tentative else CONFIRMED)

    @property
    def ranking_(self) -> np.ndarray:
        return self._history.ranking()

    @property
    def n_iter_(self) -> int:
        return len(self._history)

    def rough_fix(self, last: int | None = None) -> Self:
        """Settle tentative columns by whether their median importance beats the best shadow's median.

        A column whose q-value is over `fdr` is never confirmed.

        Parameters
        ----------
        last : int, optional
            Judge by this many of the last rounds. By default, by all.

        Returns
        -------
        Boruta
            A new fitted selector with no tentative column.
        """
        check_parameters(locals(), last=NONE | whole(1))
        fixed = copy.copy(self)
        fixed.history_ = self._history.rough_fixed(last)
        if settled := len(self.tentative_):
            fixed.notes_ = [*self.notes_, f"the rough fix settled {settled:,} tentative column(s)"]
            fixed._rough_fixed = self.tentative_
        return fixed
