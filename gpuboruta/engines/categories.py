"""Category columns for LightGBM, XGBoost and CatBoost. They are told anew each round, as columns move."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from gpuboruta.engines import models
from gpuboruta.table import Array, Table

_LIGHTGBM_NAMES = (
    "categorical_feature",
    "cat_feature",
    "categorical_column",
    "cat_column",
    "categorical_features",
)


def category_columns(model: Any, table: Table) -> list[int]:
    """Those that the model should get as categories: the table's unordered ones, and those it names."""
    library, own = models.library(model), model.get_params()
    if isinstance(model, Pipeline) or library not in models.BOOSTERS:
        return []
    if library == "xgboost":
        if own.get("booster") == "gblinear" or own.get("tree_method") == "exact":  # these take none
            return []
        named = [at for at, kind in enumerate(own.get("feature_types") or ()) if kind == "c"]
    else:
        names = ("cat_features",) if library == "catboost" else _LIGHTGBM_NAMES
        named = [entry for name in names for entry in _entries(own.get(name))]
    return sorted({*table.unordered, *(_position(entry, table) for entry in named)})


def _entries(value: Any) -> list[Any]:
    """LightGBM also takes "0,3" and "name:a,b"."""
    if not isinstance(value, str):
        return [] if value is None else list(value)
    if value.startswith("name:"):
        return list(value.removeprefix("name:").split(","))
    return [int(entry) for entry in value.split(",") if entry not in ("", "auto")]


def _position(entry: Any, table: Table) -> int:
    if isinstance(entry, str) and entry in table.names:
        return table.names.index(entry)
    if not isinstance(entry, str) and 0 <= entry < table.n_columns:
        return int(entry)
    raise ValueError(f"The model names {entry!r} as a category column, but X has no such column.")


@dataclass(frozen=True)
class Layout:
    """Where a round's matrix holds level codes."""

    n_levels: np.ndarray  # per position; 0 for numbers

    def tell(self, model: Any) -> None:
        """Replace the positions that the caller gave this unfitted copy."""
        if not self.n_levels.any():
            return
        if models.library(model) == "xgboost":
            kinds = ["c" if count else "q" for count in self.n_levels]
            model.set_params(enable_categorical=True, feature_types=kinds)
        elif models.library(model) == "catboost":
            model.set_params(cat_features=np.flatnonzero(self.n_levels).tolist())
        else:  # which reads them from the frame
            model.set_params(**dict.fromkeys(model.get_params().keys() & _LIGHTGBM_NAMES))

    def for_model(self, X: Array) -> Any:
        """A frame with category columns. Codes on a device stay a matrix, which XGBoost can read."""
        if not self.n_levels.any() or not isinstance(X, np.ndarray):
            return X
        columns = (
            pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(np.int64), pd.RangeIndex(count))
            if count
            else values
            for values, count in zip(X.T, self.n_levels, strict=True)
        )
        return pd.DataFrame({f"x{at}": column for at, column in enumerate(columns)})
