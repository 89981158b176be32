"""Ways to read one importance per column from a fitted model."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from gpuboruta.engines import models
from gpuboruta.engines.categories import Layout
from gpuboruta.table import Array, array_module, move, to_host

_BLOCK_CELLS = 2**22  # given to a model in one call
_SHAP_BACKGROUND_ROWS = 100
_LONGEST_GPU_PATH = 31  # GPUTreeShap gives a path one warp: a lane for each column, and one for the bias


def own_importances(model: Any, X: Array) -> np.ndarray | None:
    """`feature_importances_`, or `coef_` in units of each column's spread, or None."""
    final = models.last_step(model)
    with suppress(NotImplementedError):  # as scikit-survival's forests say that they have none
        if (importances := getattr(final, "feature_importances_", None)) is not None:
            return to_host(importances)
    if (coefficients := getattr(final, "coef_", None)) is None:
        return None
    spreads = to_host(_as_last_step_sees(model, X).std(axis=0))
    return np.linalg.norm(to_host(coefficients).reshape(-1, len(spreads)), axis=0) * spreads


def _as_last_step_sees(model: Any, X: Array) -> Array:
    if isinstance(model, Pipeline) and len(model) > 1:
        return move(model[:-1].transform(X), array_module(X))
    return X


def called_importances(function: Callable[..., Any], model: Any, X: Array, y: Array) -> np.ndarray:
    """From `function(model, X, y)`, or from `function(model)` if it takes no more."""
    try:
        inspect.signature(function).bind(model, X, y)
    except (TypeError, ValueError):
        return to_host(function(model))
    return to_host(function(model, X, y))


def permutation_importances(
    model: Any, X: Array, layout: Layout, y: Array, weights: Array | None, is_classifier: bool, seed: int
) -> np.ndarray:
    """How much the mean loss on these held-out rows rises when each column is shuffled."""
    xp, (n_rows, width) = array_module(X), X.shape
    weights = xp.full(n_rows, 1 / n_rows) if weights is None else weights / weights.sum()
    order = xp.asarray(np.random.default_rng(seed).permutation(n_rows))
    baseline = _losses(model, layout.for_model(X), y, is_classifier)
    copies = min(width, max(1, _BLOCK_CELLS // X.size))  # of X in a call, each with one column shuffled
    stacked, rises = xp.tile(X, (copies, 1, 1)), []
    for start in range(0, width, copies):
        columns = xp.arange(start, min(width, start + copies))
        used = xp.arange(len(columns))
        stacked[used, :, columns] = X[:, columns][order].T
        losses = _losses(
            model,
            layout.for_model(stacked[: len(used)].reshape(-1, width)),
            xp.tile(y, len(used)),
            is_classifier,
        )
        rises.append((losses.reshape(-1, n_rows) - baseline) @ weights)
        stacked[used, :, columns] = X[:, columns].T
    return to_host(xp.concatenate(rises))


def _losses(model: Any, X: Any, y: Array, is_classifier: bool) -> Array:
    """Per row: the squared error of a value or of class shares, or else whether the class is wrong."""
    xp = array_module(y)
    if is_classifier and hasattr(model, "predict_proba") and getattr(model, "probability", True):
        shares = move(model.predict_proba(X), xp).astype(np.float64)
        return (shares**2).sum(axis=1) - 2 * shares[xp.arange(len(y)), y] + 1
    predicted = move(model.predict(X), xp).ravel()
    if models.library(model) == "sksurv":  # y holds residuals, which a good risk score follows
        return -y * predicted * (1 if getattr(model, "_predict_risk_score", True) else -1)
    return (predicted != y).astype(np.float64) if is_classifier else (predicted - y) ** 2


def check_shap(model: Any) -> None:
    if not _has_own_shap(model) and find_spec("shap") is None:
        raise ImportError(
            f"importance='shap' with {type(model).__name__} needs the shap package: pip install shap."
        )


def fit_gpu_shap(model: Any, width: int) -> str | None:
    """Set a depth that the GPU's SHAP values allow, if the model has no limit. Returns a note if it did."""
    final = models.steps(model)[-1]
    if width <= _LONGEST_GPU_PATH or not (models.runs_on_device(final) and _has_own_shap(final)):
        return None
    depth, unlimited = final.get_params()["max_depth"], 0 if models.library(final) == "xgboost" else None
    if depth == unlimited:
        final.set_params(max_depth=_LONGEST_GPU_PATH)
        return f"trees were limited to depth {_LONGEST_GPU_PATH}, the most that SHAP values on a GPU allow"
    if isinstance(depth, Integral) and int(depth) > _LONGEST_GPU_PATH:
        raise ValueError(
            f"importance='shap' on a GPU needs a max_depth of at most {_LONGEST_GPU_PATH}, not {depth}."
        )
    return None


def _has_own_shap(model: Any) -> bool:
    return models.library(model) not in ("", "sksurv") and models.is_tree_model(model)


def shap_importances(model: Any, X: Array, layout: Layout, weights: Array | None, seed: int) -> np.ndarray:
    """Mean absolute SHAP values over all rows, summed over classes."""
    X = _as_last_step_sees(model, X)
    explain = _explainer(models.last_step(model), X, seed)
    n_rows, width = X.shape
    weights = np.ones(n_rows) if weights is None else to_host(weights)
    totals, step = np.zeros(width), max(1, _BLOCK_CELLS // width)
    for start in range(0, n_rows, step):
        rows = slice(start, start + step)
        values = abs(explain(layout.for_model(X[rows])))
        totals += weights[rows] @ values.reshape(len(values), width, -1).sum(axis=2)
    return totals / weights.sum()


def _explainer(model: Any, X: Array, seed: int) -> Callable[[Array], np.ndarray]:
    """A function from rows to their SHAP values on the host, [rows][columns] or [rows][columns][classes]."""
    library, width = models.library(model), X.shape[1]

    def without_bias(values: Array) -> np.ndarray:
        return to_host(values).reshape(len(values), -1, width + 1)[:, :, :width].transpose(0, 2, 1)

    if library == "xgboost":
        matrix = partial(
            import_module("xgboost").DMatrix, feature_types=model.feature_types, enable_categorical=True
        )
        return lambda rows: without_bias(model.get_booster().predict(matrix(rows), pred_contribs=True))
    if library == "lightgbm":
        return lambda rows: without_bias(model.booster_.predict(rows, pred_contrib=True))
    if library == "catboost":
        pool = partial(import_module("catboost").Pool, cat_features=model.get_cat_feature_indices())
        return lambda rows: without_bias(model.get_feature_importance(pool(rows), type="ShapValues"))
    if _has_own_shap(model):
        trees = import_module("cuml.explainer").TreeExplainer(model=model)
        return lambda rows: to_host(trees.shap_values(rows))

    shap = import_module("shap")
    if shap.TreeExplainer.supports_model_with_masker(model, None):
        return shap.TreeExplainer(model).shap_values
    sample = np.random.default_rng(seed).permutation(len(X))[:_SHAP_BACKGROUND_ROWS]
    background = to_host(X[sample])
    if not library and hasattr(model, "coef_"):
        return shap.LinearExplainer(model, background).shap_values
    predict = getattr(model, "predict_proba", model.predict)

    def explain(rows: Array) -> np.ndarray:
        state = np.random.get_state()  # noqa: NPY002 (shap seeds the global generator, which is the caller's)
        try:
            explainer = shap.PermutationExplainer(lambda X: to_host(predict(X)), background, seed=seed)
            return explainer(to_host(rows), max_evals=2 * width + 1, silent=True).values
        finally:
            np.random.set_state(state)  # noqa: NPY002

    return explain
