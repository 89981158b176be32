"""The multiple imputer."""

import warnings
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gpuboruta.boruta.parameters import draw_seed
from gpuboruta.core.device import Device, choose_device
from gpuboruta.impute.columns import LISTED_AS_ID, Column, Roles, describe_column
from gpuboruta.impute.design import Design, check_size
from gpuboruta.impute.normal import automatic_ridge, fit_normal
from gpuboruta.impute.reading import Reader
from gpuboruta.impute.writing import require_dense, with_changes
from gpuboruta.table import Table, as_table
from gpuboruta.table.selector import check_columns, remember_columns

# Below this, launching kernels takes longer than the CPU takes to do the work.
_FEWEST_CELLS_FOR_GPU = 200_000


class MultipleImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fill gaps with plausible values, m times over, by the method of R's Amelia.

    Each imputation fits a multivariate normal to a bootstrap sample by EM, then draws every gap given the
    rest of its row. Types, names, the index and observed cells come back untouched.

    Parameters
    ----------
    m : the number of imputations.
    ids : columns to pass through, neither modelled nor filled.
    nominal : columns of numbers that are codes. Text, categories and booleans are nominal already.
    ordinal : columns with ordered levels: a list, or a dict from a column to its levels, lowest first.
    logs : skewed columns whose logarithm is modelled.
    bounds : a dict from a column to the (low, high) of its draws. None, the default, is the observed end.
    ridge : the weight, in rows, of a prior of unrelated columns. "auto" grows as rows become scarce.
    max_iter, tol : EM stops when no standardised moment moves by more than tol, or warns at max_iter.
    engine : "cuda", "cpu", or "auto" for "cuda" where a GPU works and the table is not small.
    random_state : the seed.

    Attributes
    ----------
    passed_through_ : a dict from each column outside the model to the reason.
    n_iter_, converged_ : the most EM iterations of any imputation, and whether all of them converged.
    ridge_, engine_, seed_ : what the fit used.
    """

    def __init__(
        self,
        m: int = 5,
        *,
        ids: Any = None,
        nominal: Any = None,
        ordinal: Any = None,
        logs: Any = None,
        bounds: Any = None,
        ridge: float | str = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        engine: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.m = m
        self.ids = ids
        self.nominal = nominal
        self.ordinal = ordinal
        self.logs = logs
        self.bounds = bounds
        self.ridge = ridge
        self.max_iter = max_iter
        self.tol = tol
        self.engine = engine
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the m models. y is ignored: a target in the model would leak into the columns."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and return the first imputation."""
        return self._draws(X, *self._fit(X))(0)

    def transform(self, X: Any) -> Any:
        """One completed copy of X, which may hold new rows: the first of `imputations`."""
        return self.draws(X)(0)

    def imputations(self, X: Any) -> list[Any]:
        """m completed copies of X, in X's own kind of container and on its own device."""
        draw = self.draws(X)
        return [draw(number) for number in range(len(self.precisions_))]

    def draws(self, X: Any) -> Callable[[int], Any]:
        """A function from a number to that imputation of X, for holding one table at a time.

        Numbers from m on give fresh draws, from the m models in turn.
        """
        check_is_fitted(self)
        table = require_dense(as_table(X))
        check_columns(self, table)
        xp = self._device(table).xp
        check_size(table.n_rows, len(self.precisions_[0]) - 1, 0, xp)
        reader = Reader(table, [column.position for column in self.modelled_], xp)
        return self._draws(X, table, Design(reader, self.modelled_))

    def _draws(self, X: Any, table: Table, design: Design) -> Callable[[int], Any]:
        # Seeded by the data too, or rows that arrive one at a time would all get the same noise.
        seed, precisions = [self.seed_, design.fingerprint()], self.precisions_

        def draw(number: int) -> Any:
            random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[number]))
            with design.suitable_threads():
                changes = design.draw(precisions[number % len(precisions)], random) if design.has_gaps else {}
            return with_changes(X, table, changes)

        return draw

    def _fit(self, X: Any) -> tuple[Table, Design]:
        self._check_parameters()
        seed, table = draw_seed(self.random_state), require_dense(as_table(X))
        if table.n_rows == 0:
            raise ValueError("X has 0 sample(s), so there is nothing to learn from.")
        device = self._device(table)
        design, passed_through = self._design(table, device)
        with design.suitable_threads():
            ridge = automatic_ridge(design.rows) if isinstance(self.ridge, str) else float(self.ridge)
            fits = []
            for random in np.random.default_rng(seed).spawn(self.m):
                weights = np.bincount(
                    random.integers(table.n_rows, size=table.n_rows), minlength=table.n_rows
                )
                fits.append(fit_normal(design.rows, weights, ridge, self.max_iter, self.tol))

        remember_columns(self, table)
        self.modelled_, self.passed_through_ = design.columns, passed_through
        self.precisions_ = [fit.precision for fit in fits]
        self.n_iter_, self.converged_ = max(fit.n_iter for fit in fits), all(fit.converged for fit in fits)
        self.ridge_, self.engine_, self.seed_ = ridge, device.engine, seed
        self._warn(n_unconverged=sum(not fit.converged for fit in fits))
        return table, design

    def _design(self, table: Table, device: Device) -> tuple[Design, dict[Any, str]]:
        roles = Roles.locate(
            table,
            ids=self.ids,
            nominal=self.nominal,
            ordinal=self.ordinal,
            logs=self.logs,
            bounds=self.bounds,
        )
        positions = [at for at in range(table.n_columns) if at not in roles.ids]
        check_size(table.n_rows, len(positions), self.m, device.xp)
        reader = Reader(table, positions, device.xp)
        described = {name: describe_column(reader, at, roles) for at, name in enumerate(table.names)}
        modelled = [column for column in described.values() if isinstance(column, Column)]
        check_size(table.n_rows, sum(column.scale.width for column in modelled), self.m, device.xp)
        return Design(reader, modelled), {
            name: why for name, why in described.items() if isinstance(why, str)
        }

    def _warn(self, n_unconverged: int) -> None:
        unasked = [
            f"{name!r} ({reason})" for name, reason in self.passed_through_.items() if reason != LISTED_AS_ID
        ]
        if unasked:
            more = f" and {len(unasked) - 10:,} more in passed_through_" if len(unasked) > 10 else ""
            warnings.warn(
                f"Passed through, with any gaps left: {', '.join(unasked[:10])}{more}.", stacklevel=4
            )
        if n_unconverged:
            warnings.warn(
                f"EM did not converge in {self.max_iter} iterations for {n_unconverged} of {self.m} "
                "imputations. Raise max_iter or ridge, or list nearly empty columns in ids.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _device(self, table: Table) -> Device:
        is_small = table.xp is np and table.n_rows * table.n_columns < _FEWEST_CELLS_FOR_GPU
        return choose_device("cpu" if self.engine == "auto" and is_small else self.engine)

    def _check_parameters(self) -> None:
        for name, value in (("m", self.m), ("max_iter", self.max_iter)):
            if not isinstance(value, Integral) or isinstance(value, bool) or value < 1:
                raise ValueError(f"{name} must be a whole number, at least 1, not {value!r}.")
        if not isinstance(self.tol, Real) or not self.tol > 0:
            raise ValueError(f"tol must be a positive number, not {self.tol!r}.")
        if self.ridge != "auto" and not (isinstance(self.ridge, Real) and 0 <= self.ridge < np.inf):
            raise ValueError(f"ridge must be 'auto' or a number of rows, from 0, not {self.ridge!r}.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
