"""Checks on arguments, made before any work. `NONE | whole(1)` accepts what either accepts."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Check:
    accepts: Callable[[Any], bool]
    expected: str

    def __or__(self, other: "Check") -> "Check":
        either = f"{self.expected}, or {other.expected}"
        return Check(lambda value: self.accepts(value) or other.accepts(value), either)


def one_of(*words: str) -> Check:
    listed = ", ".join(map(repr, words))
    return Check(
        lambda value: isinstance(value, str) and value in words, "one of " * (len(words) > 1) + listed
    )


def whole(least: int, most: float = math.inf) -> Check:
    return Check(
        lambda value: _is_a(Integral, value) and least <= value <= most,
        f"a whole number, at least {least}"
        if most == math.inf
        else f"a whole number from {least} to {most:,}",
    )


def number(accepts: Callable[[Any], bool], expected: str) -> Check:
    return Check(lambda value: _is_a(Real, value) and accepts(value), expected)


def up_to(most: float) -> Check:
    return number(lambda value: 0 < value <= most, f"above 0 and at most {most}")


def _is_a(kind: type, value: Any) -> bool:
    return isinstance(value, kind) and not FLAG.accepts(value)


AUTO = one_of("auto")
FLAG = Check(lambda value: isinstance(value, bool | np.bool_), "True or False")
FUNCTION = Check(callable, "a function")
NONE = Check(lambda value: value is None, "None")
N_TREES = whole(1, 500_000)
N_JOBS = NONE | Check(lambda value: _is_a(Integral, value) and value != 0, "a whole number other than 0")

_SAME_EVERYWHERE = {
    "engine": one_of("auto", "cuda", "cpu"),
    "task": one_of("auto", "classification", "regression", "survival"),
    "n_jobs": N_JOBS,
    "verbose": FLAG | AUTO | Check(lambda value: isinstance(value, Integral), "a level") | FUNCTION,
}


def check_parameters(values: Mapping[str, Any], **checks: Check) -> None:
    """`engine`, `task`, `n_jobs` and `verbose` are checked unasked."""
    for name, check in (_SAME_EVERYWHERE | checks).items():
        if name in values and not check.accepts(values[name]):
            raise ValueError(f"{name} must be {check.expected}, not {values[name]!r}.")
