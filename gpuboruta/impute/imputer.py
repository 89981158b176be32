"""The multiple imputer."""

import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gpuboruta.core.device import Device, choose_device
from gpuboruta.core.parameters import AUTO, check_parameters, number, whole
from gpuboruta.core.seeds import draw_seed
from gpuboruta.impute.columns import LISTED_AS_ID, Column, Roles, describe_column
from gpuboruta.impute.design import Design, check_size
from gpuboruta.impute.normal import automatic_ridge, fit_normal
from gpuboruta.impute.reading import Reader
from gpuboruta.table import Table, as_table
from gpuboruta.table.changing import require_dense, with_changes
from gpuboruta.table.selector import check_columns, remember_columns

# Below this, launching kernels takes longer than the CPU takes to do the work.
_FEWEST_CELLS_FOR_GPU = 200_000


@dataclass(repr=False, eq=False)
class MultipleImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fill gaps with plausible values, m times over, by the method of R's Amelia.

    Each imputation fits a multivariate normal to a bootstrap sample by EM, then draws every gap given the
    rest of its row. A skewed column's gaps take the observed values of similar rows.
    Types, names, the index and observed cells come back untouched.

    Parameters
    ----------
    m : int, default=5
        The number of imputations.
    ids : list, optional
        Columns to pass through, neither modelled nor filled.
    nominal : list, optional
        Columns of numbers that are codes. Text, categories and booleans are nominal already.
    ordinal : list or dict, optional
        Columns with ordered levels, or a dict from a column to its levels, lowest first.
    logs : list, optional
        Columns whose logarithm is modelled, because that is what varies in line with the others.
    bounds : dict, optional
        From a column to the (low, high) of its draws. An end that is None is the observed one.
    ridge : float or "auto", default="auto"
        The weight, in rows, of a prior of unrelated columns. "auto" grows as rows become scarce.
    max_iter : int, default=1000
        The most EM iterations. Reaching it gives a warning.
    tol : float, default=1e-4
        EM stops when no standardised moment moves by more than this.
    engine : {"auto", "cuda", "cpu"}, default="auto"
        Where to work. "auto" takes a GPU if one works and the table is not small.
    random_state : int or generator, optional
        The seed.

    Attributes
    ----------
    passed_through_ : dict
        From each column outside the model to the reason.
    n_iter_, converged_ : int and bool
        The most EM iterations of any imputation, and whether all of them converged.
    ridge_, engine_, seed_
        What the fit used.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_iris
    >>> from gpuboruta import MultipleImputer
    >>> X = load_iris().data
    >>> X[::10, 0] = np.nan
    >>> tables = MultipleImputer(m=3, random_state=0).fit(X).imputations(X)
    >>> len(tables), bool(np.isnan(tables[0]).any())
    (3, False)
    """

    m: int = 5
    _: KW_ONLY
    ids: Any = None
    nominal: Any = None
    ordinal: Any = None
    logs: Any = None
    bounds: Any = None
    ridge: float | str = "auto"
    max_iter: int = 1000
    tol: float = 1e-4
    engine: str = "auto"
    random_state: Any = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the m models.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Any dense container that `Boruta` takes.
        y : None
            Ignored, since a target in the model would leak into the columns.

        Returns
        -------
        MultipleImputer
            This imputer, fitted.
        """
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and return the first imputation.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Any dense container that `Boruta` takes.
        y : None
            Ignored, since a target in the model would leak into the columns.

        Returns
        -------
        table of shape (n_rows, n_columns)
            In X's own kind of container, and on its own device.
        """
        return self._draws(X, *self._fit(X))(0)

    def transform(self, X: Any) -> Any:
        """Make one completed copy of X: the first of `imputations`.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            With the columns seen in `fit`. It may hold new rows.

        Returns
        -------
        table of shape (n_rows, n_columns)
            In X's own kind of container, and on its own device.
        """
        return self.draws(X)(0)

    def imputations(self, X: Any) -> list[Any]:
        """Make m completed copies of X.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            With the columns seen in `fit`. It may hold new rows.

        Returns
        -------
        list of tables
            In X's own kind of container, and on its own device.
        """
        draw = self.draws(X)
        return [draw(index) for index in range(len(self.precisions_))]

    def draws(self, X: Any) -> Callable[[int], Any]:
        """Make imputations one at a time, so that only one table is held.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            With the columns seen in `fit`. It may hold new rows.

        Returns
        -------
        callable
            From a number to that imputation. Numbers from m on give fresh draws, from the m models in turn.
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
        seed = [self.seed_, design.fingerprint()]
        donors = getattr(
            self, "_donors", [{}] * len(self.precisions_)
        )  # which earlier releases' pickles lack
        models = list(zip(self.precisions_, donors, strict=True))

        def draw(index: int) -> Any:
            random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[index]))
            with design.suitable_threads():
                changes = design.draw(*models[index % len(models)], random) if design.has_gaps else {}
            return with_changes(X, table, changes)

        return draw

    def _fit(self, X: Any) -> tuple[Table, Design]:
        check_parameters(
            vars(self),
            m=whole(1),
            max_iter=whole(1),
            tol=number(lambda tol: tol > 0, "a positive number"),
            ridge=AUTO | number(lambda rows: 0 <= rows < np.inf, "a number of rows, from 0"),
        )
        seed, table = draw_seed(self.random_state), require_dense(as_table(X))
        if table.n_rows == 0:
            raise ValueError("X has 0 sample(s), so there is nothing to learn from.")
        device = self._device(table)
        design, passed_through = self._design(table, device)
        with design.suitable_threads():
            ridge = automatic_ridge(design.rows) if isinstance(self.ridge, str) else float(self.ridge)
            fits, donors = [], []
            for random in np.random.default_rng(seed).spawn(self.m):
                weights = np.bincount(
                    random.integers(table.n_rows, size=table.n_rows), minlength=table.n_rows
                )
                fits.append(fit_normal(design.rows, weights, ridge, self.max_iter, self.tol))
                donors.append(design.donors(fits[-1].precision, weights == 0, random))

        remember_columns(self, table)
        self.modelled_, self.passed_through_ = design.columns, passed_through
        self.precisions_, self._donors = [fit.precision for fit in fits], donors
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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
