"""A plain scikit-learn random forest, in the native engine's terms."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from gpuboruta.core.parameters import N_JOBS, NONE, Check, number, one_of, whole
from gpuboruta.dataset.dataset import Dataset
from gpuboruta.engines.fine import FineEngine
from gpuboruta.engines.models import coded_class_weights
from gpuboruta.engines.native import NativeEngine
from gpuboruta.engines.weights import balanced
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import Array, ClassTarget, Target, array_module

_SHARE = number(lambda value: not isinstance(value, Integral) and 0 < value <= 1, "a share")
# A value that fails here goes to scikit-learn, which either honours it or says what is wrong with it.
_NATIVE_VALUES = {
    "n_jobs": N_JOBS,
    "max_depth": NONE | whole(1),
    "max_features": NONE | one_of("sqrt", "log2") | whole(1) | _SHARE,
    "max_samples": NONE | whole(1) | _SHARE,
    "min_samples_leaf": whole(1) | _SHARE,
    "min_samples_split": whole(2) | _SHARE,
    "class_weight": NONE | one_of("balanced") | Check(lambda value: isinstance(value, dict), "a dict"),
}


def obstacle(model: Any) -> str | None:
    """Why the native engine cannot grow this model's trees, in words, or None if it can."""
    if type(model) not in (RandomForestClassifier, RandomForestRegressor):
        return f"{type(model).__name__} is not a plain scikit-learn random forest"
    defaults = type(model)().get_params()
    for name, value in model.get_params().items():
        check = _NATIVE_VALUES.get(name)
        is_native = check.accepts(value) if check else np.array_equal(value, defaults[name])
        if not is_native and name not in ("n_estimators", "random_state"):
            return f"the native forest has no {name}={value!r}"
    return None


def native_settings(forest: Any, n_rows: int) -> ForestSettings:
    def rows(size: int | float) -> int:
        return int(size) if isinstance(size, Integral) else math.ceil(size * n_rows)

    return ForestSettings(
        importance="impurity",
        balance_classes=False,
        max_depth=forest.max_depth,
        max_features=forest.max_features,
        max_samples=forest.max_samples,
        min_samples_leaf=rows(forest.min_samples_leaf),
        min_samples_split=max(2, rows(forest.min_samples_split)),
        keep_looking=True,
        n_jobs=forest.n_jobs,
    )


def native_engine(dataset: Dataset, settings: ForestSettings) -> NativeEngine:
    wanted = settings.max_features
    tries_all = wanted is None or (wanted == 1 and not isinstance(wanted, Integral))
    return (FineEngine if tries_all else NativeEngine)(dataset, settings)


def class_weights_by_row(forest: Any, target: Target) -> Array | None:
    wanted = getattr(forest, "class_weight", None)
    if not (isinstance(wanted, dict) and isinstance(target, ClassTarget)):
        return balanced(target.values, None) if wanted == "balanced" else None
    weights = np.array(list(coded_class_weights(wanted, target.labels()).values()), np.float64)
    if not np.isfinite(weights).all() or (weights < 0).any() or not weights.any():
        raise ValueError(f"class_weight must be finite, not negative and not all zero, not {wanted!r}.")
    return array_module(target.values).asarray(weights)[target.values]
