"""Any model with scikit-learn's interface, fitted on the columns' own values."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from gpuboruta.core.device import require_memory
from gpuboruta.dataset.binning import MISSING
from gpuboruta.dataset.dataset import Dataset
from gpuboruta.dataset.dependence import Dependence
from gpuboruta.engines import importances as read
from gpuboruta.engines import models
from gpuboruta.engines.base import Round
from gpuboruta.engines.categories import Layout, category_columns
from gpuboruta.engines.weights import balanced, row_weights
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.forest.shadows import lay_out
from gpuboruta.table import Array, ClassTarget, SurvivalTarget, array_module, move, to_host
from gpuboruta.table.survival import structured

_HELD_OUT_PART = 3  # one row, group or stretch of time in this many
_BLOCK_CELLS = 2**22
_BYTES_PER_CELL = 24  # float64: the columns once, and with their shadows in a round's matrix


class EstimatorEngine:
    name = "estimator"

    def __init__(self, dataset: Dataset, estimator: Any, importance: Any, settings: ForestSettings) -> None:
        self.estimator, self._importance = models.unfitted_copy(estimator), importance
        if importance == "shap":
            read.check_shap(estimator)
            if note := read.fit_gpu_shap(self.estimator, 2 * dataset.table.n_columns):
                dataset.note(note)
        self._xp = xp = models.side(estimator)
        self._is_classifier = isinstance(dataset.target, ClassTarget)
        self._y = move(dataset.target.values, xp)
        if isinstance(dataset.target, ClassTarget):
            self._code_classes(dataset.target)
        self._given_y = self._y  # as the model is given it
        if models.library(estimator) == "sksurv":
            if not isinstance(dataset.target, SurvivalTarget) or dataset.target.is_adjusted:
                raise ValueError(
                    "adjust_for turns the target into residuals, which a survival model cannot fit."
                )
            self._given_y = structured(to_host(dataset.target.times), to_host(dataset.target.events))

        self._weight_argument = models.weight_argument(estimator)
        # "auto" leaves the fit to the model's own settings, and balances only the held-out loss.
        balance = settings.balance_classes != "auto" and bool(settings.balance_classes)
        weights = row_weights(dataset, bool(self._weight_argument), balance, type(estimator).__name__)
        self._weights = None if weights is None else move(weights, xp)
        self._balances_loss = self._is_classifier and bool(settings.balance_classes)

        dependence = dataset.dependence
        self._dependence = Dependence(dependence.kind, *(move(part, xp) for part in dependence.arrays))
        self._columns = _model_input(dataset, estimator, xp)
        self._n_levels = np.zeros(dataset.table.n_columns, int)
        for column in category_columns(estimator, dataset.table):
            self._columns[column] = _level_codes(dataset, column, estimator, xp)
            self._n_levels[column] = 1 + int(xp.nan_to_num(self._columns[column]).max())

    def _code_classes(self, target: ClassTarget) -> None:
        """Gapless codes from 0, as XGBoost needs, and class weights to match."""
        present, self._first_of_class, codes = self._xp.unique(
            self._y, return_index=True, return_inverse=True
        )
        self._y = codes.astype(np.int32)
        for name, value in self.estimator.get_params().items():
            if name.rpartition("__")[2] in ("class_weight", "class_weights") and isinstance(value, dict):
                weights = models.coded_class_weights(value, target.labels())
                self.estimator.set_params(**{name: dict(enumerate(map(weights.get, present.tolist())))})

    def rounds_per_call(self, width: int, certain: int) -> int:
        return 1

    def importances(self, rounds: Sequence[Round]) -> np.ndarray:
        return np.array([self._round_importances(work) for work in rounds])

    def _round_importances(self, work: Round) -> np.ndarray:
        columns, is_shadow, positions = work.shuffled()
        by_column = self._xp.empty((work.width, len(self._y)))
        lay_out(self._columns, by_column, columns, is_shadow, work.key, self._dependence)
        layout, seed = Layout(self._n_levels[columns]), models.round_seed(work.key)
        importances = np.asarray(self._measure(by_column.T, layout, seed), np.float64)
        if importances.shape != (work.width,):
            raise ValueError(
                f"Expected {work.width} importances, one per column and shadow, "
                f"but the model gave an array of shape {importances.shape}."
            )
        return importances[positions]

    def _measure(self, X: Array, layout: Layout, seed: int) -> np.ndarray:
        if self._importance == "permutation":
            return self._held_out(X, layout, seed)
        model = self._fit(X, layout, slice(None), seed)
        if callable(self._importance):
            return read.called_importances(self._importance, model, layout.for_model(X), self._given_y)
        if self._importance == "shap":
            return read.shap_importances(model, X, layout, self._weights, seed)
        if self._importance == "impurity" and not hasattr(models.last_step(model), "feature_importances_"):
            raise ValueError(
                f"importance='impurity' needs feature_importances_, which {type(model).__name__} lacks."
            )
        if (importances := read.own_importances(model, X)) is not None:
            return importances
        self._importance = "permutation"  # only a fitted model can tell that it has none of its own
        return self._held_out(X, layout, seed)

    def _fit(self, X: Array, layout: Layout, rows: Any, seed: int) -> Any:
        model = models.seeded_clone(self.estimator, seed)
        layout.tell(model)
        weights = {} if self._weights is None else {str(self._weight_argument): self._weights[rows]}
        model.fit(layout.for_model(X[rows]), self._given_y[rows], **weights)
        return model

    def _held_out(self, X: Array, layout: Layout, seed: int) -> np.ndarray:
        units = self._dependence.units
        draw = np.random.default_rng([seed, 1]).permutation(int(units.max()) + 1)
        held = self._xp.asarray(draw % _HELD_OUT_PART == 0)[units]
        if self._is_classifier:
            held[self._first_of_class] = False  # the model must know every class
        if not held.any():
            raise ValueError("There are too few rows of each class to hold some out.")
        model, y = self._fit(X, layout, ~held, seed), self._y[held]
        weights = None if self._weights is None else self._weights[held]
        weights = balanced(y, weights) if self._balances_loss else weights
        return read.permutation_importances(model, X[held], layout, y, weights, self._is_classifier, seed)


def _model_input(dataset: Dataset, model: Any, xp: ModuleType) -> Array:
    """[columns][rows] float64 on the model's side, holding nothing that the model would refuse."""
    table = dataset.table
    require_memory(
        _BYTES_PER_CELL * table.n_columns * dataset.n_rows,
        xp,
        f"Fitting {type(model).__name__} on {dataset.n_rows:,} x {table.n_columns:,} and its shadows",
        "Fit on a sample of the rows, or leave estimator unset.",
    )
    rows = slice(None) if dataset.rows is None else move(dataset.rows, table.xp)
    columns = xp.empty((table.n_columns, dataset.n_rows))
    keep_missing, for_trees = models.takes_missing(model), models.is_tree_model(model)
    for block in table.blocks(_BLOCK_CELLS):
        columns[block] = move(table.numbers(block)[:, rows], xp)
        for recoded in dataset.recoded.keys() & range(block.start, block.stop):
            bins = move(dataset.bins[recoded], xp)
            columns[recoded] = xp.where(bins == MISSING, np.nan, bins.astype(np.float64))
        for column in np.flatnonzero(~to_host(xp.isfinite(columns[block]).all(axis=1))):
            _make_finite(columns[block][column], keep_missing, for_trees)
    return columns


def _level_codes(dataset: Dataset, column: int, model: Any, xp: ModuleType) -> Array:
    """From 0, with NaN for a gap. CatBoost takes no gap in a category, so there it is a level."""
    codes = move(dataset.table.factorize(column)[0], xp)
    codes = codes if dataset.rows is None else codes[move(dataset.rows, xp)]
    return codes + 1 if models.library(model) == "catboost" else xp.where(codes < 0, np.nan, codes)


def _make_finite(values: Array, keep_missing: bool, for_trees: bool) -> None:
    """Infinities go just past the ends. Gaps get a value of their own for trees, and else the median."""
    xp = array_module(values)
    finite = values[xp.isfinite(values)]
    finite = finite if len(finite) else xp.zeros(1)
    low, high = float(finite.min()), float(finite.max())
    step = high - low or max(1.0, abs(high))
    values[values == np.inf], values[values == -np.inf] = high + step, low - step
    if not keep_missing:
        values[xp.isnan(values)] = low - 2 * step if for_trees else xp.median(finite)
