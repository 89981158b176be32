"""The names and parameters that the real CuPy has."""

import inspect
from functools import cache
from pathlib import Path

_LINES = Path(__file__).with_name("api.txt").read_text().splitlines()[1:]
_PARAMETERS = dict(line.partition(" ")[::2] for line in _LINES)


def has(owner, name):
    return f"{owner}.{name}" in _PARAMETERS


def require(owner, name):
    if not has(owner, name):
        raise AttributeError(f"CuPy has no {owner}.{name}")


def is_numpys_own(owner, name):
    return _PARAMETERS[f"{owner}.{name}"] == "numpy"


def check_call(owner, name, arguments, options):
    if parameters := _PARAMETERS[f"{owner}.{name}"]:
        _signature(parameters).bind(*arguments, **options)


@cache
def _signature(parameters):
    return inspect.signature(eval(f"lambda {parameters[1:-1]}: None"))
