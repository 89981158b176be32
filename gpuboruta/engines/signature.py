"""What an importance function does, as a digest that is the same in every process."""

import dis
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from numbers import Number
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np


def signature(value: Any) -> str:
    """Covers a function's code, its defaults, and the values and helpers that it reads."""
    return hashlib.sha256(repr(list(_parts(value, set()))).encode()).hexdigest()[:16]


def _parts(value: Any, seen: set[int]) -> Iterator[Any]:
    if value is None or isinstance(value, str | bytes | Number | np.generic):
        yield repr(value.item() if isinstance(value, np.generic) else value)
    elif isinstance(value, np.ndarray):
        yield repr(value.tolist())
    elif isinstance(value, set | frozenset):
        yield sorted(map(signature, value))
    elif isinstance(value, tuple | list | dict):
        for item in value.items() if isinstance(value, dict) else value:
            yield list(_parts(item, seen))
    elif isinstance(value, CodeType):
        yield from _parts((value.co_code, value.co_names, value.co_consts), seen)
    elif id(value) not in seen:
        seen.add(id(value))
        yield getattr(value, "__qualname__", type(value).__qualname__)
        yield from _parts(_contents(value), seen)


def _contents(value: Any) -> Any:
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, MethodType):
        return value.__func__, _settings(getattr(value.__self__, "__dict__", {}), value.__func__)
    if isinstance(value, FunctionType):
        return value.__code__, value.__defaults__, value.__kwdefaults__, _settings(_reads(value), value)
    return value.__call__ if callable(value) and isinstance(value.__call__, MethodType) else None


def _reads(function: FunctionType) -> dict[str, Any]:
    """Its closure, and the globals that it names, but for the functions of other modules."""
    names = {step.argval for step in _steps(function.__code__) if step.opname == "LOAD_GLOBAL"}
    found = {
        name: value
        for name, value in function.__globals__.items()
        if name in names and not (isinstance(value, FunctionType) and value.__module__ != function.__module__)
    }
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # a cell that is still empty
            found[name] = cell.cell_contents
    return found


def _settings(values: dict[str, Any], function: Any) -> list[tuple[str, Any]]:
    """All but what the function changes as it runs, such as a count or a log of its calls."""
    steps = list(_steps(function.__code__)) if isinstance(function, FunctionType) else []
    changed = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")}
    for step, following in pairwise(steps):
        if following.argval in ("append", "extend", "add", "update"):
            changed.add(step.argval)
    return [(name, values[name]) for name in sorted(values) if name not in changed]


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _steps(constant)
