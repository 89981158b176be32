"""The folds of a search, drawn once so that every subset is judged on the same rows."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, check_cv

from gpuboruta.table import Array, ClassTarget, Table, Target, read_groups, to_host

Folds = list[tuple[np.ndarray, np.ndarray]]  # training rows and test rows


def fix_folds(
    cv: Any, table: Table, target: Target, groups: Any, shuffle_seed: int | None, routed: dict[str, Any]
) -> Folds:
    """A count gives stratified folds for classes, keeps groups whole, and shuffles if given a seed."""
    y = to_host(target.values)
    groups = None if groups is None else to_host(read_groups(groups, table))
    with warnings.catch_warnings():
        # A class too small to reach every fold is still used where it falls.
        warnings.filterwarnings("ignore", "The least populated class")
        splitter = _splitter(cv, y, isinstance(target, ClassTarget), groups is not None, shuffle_seed)
        splits = list(splitter.split(np.empty((table.n_rows, 0)), y, **{"groups": groups} | routed))
    rows = np.arange(table.n_rows)
    folds = [
        (rows[to_host(train)], rows[to_host(test)]) for train, test in splits if len(train) and len(test)
    ]
    if not splits:
        raise ValueError("cv gave no folds. A generator serves one fit only: pass a list of its splits.")
    if len(folds) < len(splits):
        raise ValueError("A fold has no training rows or no test rows. Use fewer folds.")
    return folds


def within(folds: Folds, rows: Array | None) -> Folds:
    """The folds without the other rows, and without a fold that this leaves empty."""
    if rows is None:
        return folds
    rows = to_host(rows)
    folds = [(train[np.isin(train, rows)], test[np.isin(test, rows)]) for train, test in folds]
    if not (folds := [(train, test) for train, test in folds if len(train) and len(test)]):
        raise ValueError("No fold has both training rows and test rows with a positive weight.")
    return folds


def _splitter(cv: Any, y: np.ndarray, has_classes: bool, has_groups: bool, shuffle_seed: int | None) -> Any:
    if cv is not None and not isinstance(cv, Integral):
        return check_cv(cv)
    n_folds = 5 if cv is None else int(cv)
    stratify = has_classes and np.bincount(y).max() >= n_folds
    if has_groups:
        return StratifiedGroupKFold(n_folds) if stratify else GroupKFold(n_folds)
    seed = None if shuffle_seed is None else shuffle_seed % 2**32
    return (StratifiedKFold if stratify else KFold)(n_folds, shuffle=seed is not None, random_state=seed)
