"""What we need to know about other people's models, and where their libraries differ."""

from copy import deepcopy
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

BOOSTERS = ("xgboost", "lightgbm", "catboost")
_SEEDS = ("random_state", "random_seed", "seed")
_LOGGING = {"verbose", "verbosity", "silent", "logging_level"}


def check_model(model: Any) -> None:
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "get_params")):
        raise TypeError(f"estimator must be a model with fit and get_params, such as Ridge(), not {model!r}.")


def last_step(model: Any) -> Any:
    return model[-1] if isinstance(model, Pipeline) else model


def library(model: Any) -> str:
    """The first library among the model's base classes that needs its own handling, or ""."""
    packages = (base.__module__.partition(".")[0] for base in type(last_step(model)).__mro__)
    return next((package for package in packages if package in (*BOOSTERS, "cuml", "sksurv")), "")


def task_for(model: Any, task: str) -> str:
    """The model's own task, where it declares one. It must agree with a task that was asked for."""
    if model is None:
        return task
    check_model(model)
    kind = getattr(model, "_estimator_type", None) if library(model) else None
    if kind is None and isinstance(model, BaseEstimator):
        kind = get_tags(model).estimator_type
    if library(model) == "sksurv":
        kind = "survival model"
    elif kind == "regressor" and task == "survival":  # it is given the residuals
        return task
    own = {"survival model": "survival", "classifier": "classification", "regressor": "regression"}.get(
        kind or "", task
    )
    if task not in ("auto", own):
        raise ValueError(f"The task is {task}, but {type(model).__name__} is a {kind}.")
    return own


def steps(model: Any) -> list[Any]:
    if not isinstance(model, Pipeline):
        return [model]
    return [inner for _, step in model.steps if step not in (None, "passthrough") for inner in steps(step)]


def runs_on_device(step: Any) -> bool:
    return library(step) == "cuml" or (
        library(step) == "xgboost" and str(getattr(step, "device", "")).startswith(("cuda", "gpu"))
    )


def side(model: Any) -> ModuleType:
    """CuPy where every step takes device arrays. Otherwise NumPy, which those steps take too."""
    return import_module("cupy") if all(map(runs_on_device, steps(model))) else np


def takes_missing(model: Any) -> bool:
    if library(model) not in ("", "sksurv"):
        return library(model) in BOOSTERS and not isinstance(model, Pipeline)
    return isinstance(model, BaseEstimator) and get_tags(model).input_tags.allow_nan


def is_tree_model(model: Any) -> bool:
    return library(model) in BOOSTERS or "max_depth" in last_step(model).get_params()


def tree_count_parameter(model: Any) -> str | None:
    """The name under which the last step takes its number of trees, if it does."""
    own = last_step(model).get_params()
    if library(model) == "catboost":  # it refuses two synonyms at once
        return next(
            (name for name in ("iterations", "num_trees", "num_boost_round") if name in own), "n_estimators"
        )
    return "n_estimators" if "n_estimators" in own else None


def weight_argument(model: Any) -> str | None:
    """The name under which fit takes row weights, if it does."""
    if not has_fit_parameter(last_step(model), "sample_weight"):
        return None
    return f"{model.steps[-1][0]}__sample_weight" if isinstance(model, Pipeline) else "sample_weight"


def coded_class_weights(weights: dict[Any, float], labels: list[Any]) -> dict[int, float]:
    """Weights by class code, from weights by label. As in scikit-learn, a class left out weighs 1."""
    unknown = [label for label in weights if label not in labels]
    if unknown and any(label not in weights for label in labels):
        raise ValueError(f"The class weights name {unknown}, but the classes in y are {labels}.")
    return {code: weights.get(label, 1.0) for code, label in enumerate(labels)}


def unfitted_copy(model: Any) -> Any:
    """scikit-learn cannot clone a CatBoost model that was given a list, which its constructor copies."""
    if isinstance(model, Pipeline) and library(model) == "catboost":
        name, final = model.steps[-1]
        return clone(Pipeline([*model.steps[:-1], (name, "passthrough")])).set_params(
            **{name: unfitted_copy(final)}
        )
    return type(model)(**deepcopy(model.get_params())) if library(model) == "catboost" else clone(model)


def seeded_clone(model: Any, seed: int) -> Any:
    """An unfitted copy with every seed set, which logs and writes files only if the caller asked it to."""
    copy, names = unfitted_copy(model), model.get_params()
    changes: dict[str, Any] = {name: seed for name in names if name.rpartition("__")[2] in _SEEDS}
    final, own = last_step(copy), last_step(model).get_params()
    silent = not _LOGGING & own.keys()
    if library(model) == "lightgbm" and silent:
        final.set_params(verbose=-1)
    if library(model) == "catboost":  # its get_params lists only what was set
        final.set_params(allow_writing_files=own.get("allow_writing_files", False))
        if silent:
            final.set_params(verbose=False)
        if not own.keys() & _SEEDS:
            final.set_params(random_seed=seed)
    copy.set_params(**changes)
    return copy


def round_seed(key: int) -> int:
    """A Python int that every library takes: 31 bits of a round's key."""
    return key >> 33
