"""Checks on Boruta's arguments, made before any work."""

import os
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

Check: TypeAlias = tuple[Callable[[Any], bool], str]


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not _is_flag(value)


def _is_count(value: Any) -> bool:
    return _is_whole(value) and value >= 1


def _is_count_or_share(value: Any) -> bool:
    return _is_count(value) or (isinstance(value, Real) and not _is_flag(value) and 0 < float(value) <= 1)


def _is_word(value: Any, *words: str) -> bool:
    return isinstance(value, str) and value in words


def _one_of(*words: str) -> Check:
    return lambda value: _is_word(value, *words), "one of " + ", ".join(map(repr, words))


_FLAG: Check = (_is_flag, "True or False")
_FLAG_OR_AUTO: Check = (lambda value: _is_flag(value) or _is_word(value, "auto"), "True, False or 'auto'")
_CHECKS: dict[str, Check] = {
    "n_estimators": (lambda value: _is_count(value) and value <= 500_000, "a whole number from 1 to 500,000"),
    "max_iter": (_is_count, "a whole number, at least 1"),
    "alpha": (lambda value: isinstance(value, Real) and 0 < float(value) <= 0.5, "above 0 and at most 0.5"),
    "engine": _one_of("auto", "cuda", "cpu", "cuml"),
    "shadows": _one_of("auto", "classic"),
    "task": _one_of("auto", "classification", "regression"),
    "balance_classes": _FLAG_OR_AUTO,
    "robust_target": _FLAG_OR_AUTO,
    "merge_duplicates": _FLAG_OR_AUTO,
    "keep_tentative": _FLAG,
    "time_ordered": _FLAG,
    "warm_start": _FLAG,
    "checkpoint": (lambda value: value is None or isinstance(value, str | os.PathLike), "None or a path"),
    "max_depth": (lambda value: value is None or _is_count(value), "None or a whole number, at least 1"),
    "max_features": (
        lambda value: value is None or _is_word(value, "sqrt", "log2") or _is_count_or_share(value),
        "'sqrt', 'log2', None, a count, or a share up to 1.0",
    ),
    "max_samples": (
        lambda value: value is None or _is_count_or_share(value),
        "None, a count, or a share up to 1.0",
    ),
    "n_jobs": (
        lambda value: value is None or (_is_whole(value) and value != 0),
        "None or a whole number other than 0",
    ),
    "verbose": (
        lambda value: _is_flag(value) or _is_whole(value) or _is_word(value, "auto") or callable(value),
        "True, False, 'auto' or a function",
    ),
}


def check_parameters(parameters: dict[str, Any]) -> None:
    for name, (is_valid, expected) in _CHECKS.items():
        if not is_valid(parameters[name]):
            raise ValueError(f"{name} must be {expected}, not {parameters[name]!r}.")


def draw_seed(random_state: Any) -> int:
    """One integer that stands for the whole run, whatever form `random_state` takes."""
    if _is_whole(random_state) and random_state >= 0:
        return int(random_state)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**32, dtype=np.int64))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**32))
    raise ValueError(
        f"random_state must be None, a whole number from 0, or a generator, not {random_state!r}."
    )
