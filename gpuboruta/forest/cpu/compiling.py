"""How the twin's functions are compiled, and cached on disk."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

_OPTIONS = dict(error_model="numpy", no_cfunc_wrapper=True)
_SOURCES = sorted(Path(__file__).parents[1].rglob("*.py"))
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]

jit: Callable[..., Any] = njit(no_cpython_wrapper=True, **_OPTIONS)
inlined: Callable[..., Any] = njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)


def entry(function: Callable[..., Any]) -> Any:
    """For what Python calls. Runs without the GIL.

    Numba's cache watches only the function's own file, so after an upgrade it would run old callees.
    Its files are named after the function, which therefore carries a digest of all the forest's source.
    """
    function.__qualname__ += f"_{_DIGEST}"
    return njit(function, nogil=True, cache=True, **_OPTIONS)
