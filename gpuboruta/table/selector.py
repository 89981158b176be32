"""What every selector shares: scikit-learn's conventions, over any container."""

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from gpuboruta.core.device import Device
from gpuboruta.table import Table, Target, as_table, take_columns
from gpuboruta.table.partitioned import header_of, is_partitioned


def remember_columns(estimator: Any, table: Table) -> None:
    """Set `n_features_in_`, `feature_names_in_` (for text names) and `columns_` (names of any type)."""
    validate_data(estimator, _header(table), skip_check_array=True)
    estimator.columns_ = list(table.names)
    estimator._fitted_on_labels = table.labels is not None


def check_columns(estimator: Any, table: Table) -> None:
    """Refuse a table whose columns differ from those seen in fit."""
    validate_data(estimator, _header(table), reset=False, skip_check_array=True)
    # scikit-learn compares text names only.
    if estimator._fitted_on_labels and table.labels not in (None, estimator.columns_):
        raise ValueError("X has other columns, or the same ones in another order, than it had in fit.")


def _header(table: Table) -> Any:
    if table.labels is not None and all(isinstance(label, str) for label in table.labels):
        return pd.DataFrame(
            np.empty((0, table.n_columns)), columns=pd.Index(list(map(str, table.labels)), object)
        )
    return np.empty((0, table.n_columns))


class TableSelector(SelectorMixin, BaseEstimator):
    """A subclass calls `_remember` at the end of fit, and supplies the boolean `support_`."""

    columns_: list[Hashable]
    task_: str | None

    def _remember(
        self,
        table: Table,
        target: Target | None,
        engine: Device,
        seed: int,
        notes: list[str],
        stop_reason: str,
    ) -> None:
        remember_columns(self, table)
        self.kinds_, self.seed_, self.notes_, self.stop_reason_ = table.kinds, seed, notes, stop_reason
        self.task_, self.task_note_ = (None, "") if target is None else (target.task, target.reason)
        self.engine_, self.engine_note_ = engine.engine, engine.note

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of an earlier release lacks these. A parameter that it lacks has its default."""
        unrecorded: dict[str, Any] = dict(
            kinds_=[], notes_=[], stop_reason_="", task_=None, task_note_="", engine_note_=""
        )
        super().__setstate__(unrecorded | state if "columns_" in state else state)

    @property
    def selected_(self) -> list[Hashable]:
        """The names of the selected columns."""
        return self._names(self.get_support())

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def _names(self, mask: np.ndarray) -> list[Hashable]:
        return [self.columns_[column] for column in np.flatnonzero(mask)]

    def transform(self, X: Any) -> Any:
        """Keep the selected columns.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            With the columns seen in `fit`.

        Returns
        -------
        table of shape (n_rows, n_selected)
            In X's own kind of container, and on its own device.
        """
        support = self.get_support()
        check_columns(self, as_table(header_of(X) if is_partitioned(X) else X))
        return self._take(X, support)

    def _take(self, X: Any, kept: np.ndarray) -> Any:
        if not kept.any():  # the next step of a pipeline would fail without saying why
            why = self.stop_reason_ and f" It stopped because {self.stop_reason_}."
            warnings.warn(
                f"{type(self).__name__} selected no column: none was shown to help explain y.{why}",
                stacklevel=4,
            )
        return take_columns(X, np.flatnonzero(kept))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
